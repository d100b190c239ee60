// Priced sigmoids. One launch balances a class of constraints that share no neuron.

// Sums the outputs `sigmoid(potential / T)` of each constraint in `order[begin:end]`, moves its price against the
// excess over its target, and adds that move to its members' potentials.
// `team` threads share a constraint: up to a warp, or the whole block. `now` holds the temperature and the boost.
KERNEL_OF(1024) balance(const int64* starts, const unsigned* members, const double* targets, const int8* senses,
                        const unsigned* order, int begin, int end, int team, double* potentials, double* prices,
                        const double* now) {
    const int64 place = begin + thread_in_grid() / team;
    const unsigned constraint = order[min(place, int64(end - 1))];
    const int64 first = starts[constraint] + threadIdx.x % team, last = place < end ? starts[constraint + 1] : 0;
    const double temperature = now[0], gain = 1 / temperature, price = place < end ? prices[constraint] : 0;
    double total = 0, slope = 0;
    for (int64 at = first; at < last; at += team) {
        const auto response = rules::sigmoid(exp(gain * potentials[members[at]]));
        total += response.first, slope += response.second;
    }
    total = team > WARP ? block_sum(total) : warp_sum(total, team);
    slope = team > WARP ? block_sum(slope) : warp_sum(slope, team);
    const double excess = total - targets[constraint];
    const double move = rules::price_move(price, senses[constraint], excess, slope, temperature, now[1]);
    const double change = temperature * move;
    if (place >= end || change == 0) return;
    for (int64 at = first; at < last; at += team) potentials[members[at]] += change;
    if (threadIdx.x % team == 0) prices[constraint] = price + change;
}
