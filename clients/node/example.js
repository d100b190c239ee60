import { Client, matrix } from "./client.js";

const client = new Client();
try {
  const shifts = { linearAssignment: { costs: matrix([[4, 1], [2, 6]]) } };
  console.log("assignment:", (await client.solve(shifts)).best.objective);

  const round = { tsp: { points: matrix([[0, 0], [4, 3], [4, 0], [0, 3], [2, 0]]) } };
  for await (const { improvement, result } of client.stream(round, { timeLimit: 0.5 })) {
    if (improvement) console.log(`${improvement.source} found`, improvement.objective);
    else console.log("tour:", result.best.objective, result.best.solution.tour);
  }

  const job = await client.submit(round, { timeLimit: 0.5 });
  console.log("job:", (await client.result(job)).best.objective);
} finally {
  client.close();
}
