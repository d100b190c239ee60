"""Stops in tight clusters, as in delivery data, and the tour that simply goes town by town."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

import hopsolve
from hopsolve import Tsp

FORMS = ("points", "lat_lon", "EUC_2D", "matrix", "asymmetric")
WIDTH = 10_000
TOWNS_PER_REGION = 10
REGION_SPREAD = 50


@dataclass(frozen=True)
class Country:
    towns: int
    stops_per_town: int  # on average
    spread: float  # of a town's stops; with 0 they share one address
    form: str = "points"
    closed: bool = True
    uneven: bool = False  # a few towns hold most of the stops
    in_regions: bool = False  # the towns are clustered too

    def problem_and_rival(self, seed, **options):
        """The problem, and its length when the towns' centres are solved and their stops taken as listed."""
        rng = np.random.default_rng(seed)
        centres = self._centres(rng)
        town_of = np.repeat(np.arange(self.towns), self._sizes(rng))
        stops = centres[town_of] + self.spread * rng.normal(size=(len(town_of), 2))
        heights = rng.random(self.towns)
        order = hopsolve.solve(self._problem(centres, heights), baseline=False, **options).solution.tour
        problem = self._problem(stops, heights[town_of])
        return problem, problem.check(np.argsort(np.argsort(order)[town_of], kind="stable").tolist())

    def _centres(self, rng):
        if not self.in_regions:
            return WIDTH * rng.random((self.towns, 2))
        regions = WIDTH * rng.random((self.towns // TOWNS_PER_REGION, 2))
        return rng.normal(rng.choice(regions, self.towns), REGION_SPREAD)

    def _sizes(self, rng):
        if not self.uneven:
            return self.stops_per_town
        return 1 + rng.multinomial(self.towns * (self.stops_per_town - 1), rng.dirichlet(np.full(self.towns, 0.2)))

    def _problem(self, places, heights):
        if self.form == "lat_lon":
            return Tsp(lat_lon=40 + places / 1000, closed=self.closed)
        if self.form == "matrix":
            return Tsp(matrix=cdist(places, places), closed=self.closed)
        if self.form == "asymmetric":
            uphill = heights[:, None] < heights
            return Tsp(matrix=cdist(places, places) * np.where(uphill, 1.3, 1), closed=self.closed)
        return Tsp(points=places, metric=None if self.form == "points" else self.form, closed=self.closed)
