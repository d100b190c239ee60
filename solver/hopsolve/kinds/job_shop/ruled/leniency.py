"""What a proof must allow for where ticks round the problem's times."""

import math

import numpy as np

from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.kinds.job_shop.shop import Shop


def lenient(translation: RuledTranslation) -> tuple[Shop, Rules]:
    """Return a shop in which each valid schedule of the problem, however its times are rounded, costs no more."""
    shop = translation.shop
    rules = translation.rules
    if translation.exact:
        return shop, rules
    # The check lets a time be off by its tolerance, and each pause of an operation may be a tick too long.
    slack = math.ceil(translation.problem.rules.tolerance * translation.scale) + len(rules.calendars.opens)
    shorter = shop._replace(durations=np.maximum(shop.durations - slack, np.minimum(shop.durations, 1)))
    return shorter, rules._replace(
        setup_times=np.maximum(rules.setup_times - slack, 0),
        waits=np.maximum(rules.waits - slack, 0),
        limits=np.where(rules.limits < 0, rules.limits, np.minimum(rules.limits + slack, NEVER)),
        dues=np.minimum(rules.dues + slack, NEVER),
        previous_choices=np.full_like(rules.previous_choices, NONE),
    )
