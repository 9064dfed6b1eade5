"""The names that people give to the columns of each role."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

# For each role: its usual names, then vaguer ones that count only when none before is present.
_NAMES = {
    "arm": (
        "arm arm_id arm_name variant variant_id variant_name variation variation_id "
        "variation_name group test_group ab_group treatment item item_id action creative",
        "version bucket condition headline subject_line banner ad ad_id ad_name option name",
    ),
    "trials": (
        "trials impressions visitors users sessions views pageviews visits exposures sends sent "
        "recipients pulls sample_size impr",
        "n count total impression",
    ),
    "successes": (
        "successes clicks conversions purchases orders signups opens wins",
        "success click clicked conversion converted",
    ),
    "failures": (
        "failures failure fails non_conversions no_conversion non_converted not_converted "
        "non_clicks no_click not_clicked",
        "",
    ),
    "reward": (
        "reward rewards click clicks clicked conversion conversions converted success successes "
        "purchase purchased revenue outcome",
        "value amount sales profit payoff result response y r",
    ),
    "sd": ("sd std stdev stddev standard_deviation", ""),
    "mean": ("mean average avg", ""),
    "propensity": (
        "propensity propensity_score pscore action_prob action_probability logging_probability",
        "probability prob p",
    ),
    "period": (
        "period date",
        "day week month batch wave",
        "event_date exposure_date assignment_date visit_date session_date report_date week_start "
        "dt ds",
        "time timestamp datetime created_at ts event_time event_timestamp exposure_time "
        "exposed_at assigned_at",
        "hour",
    ),
    "experiment": (
        "experiment experiment_id experiment_name experiment_key experiment_slug test test_id "
        "test_name ab_test feature_flag flag_key",
        "",
    ),
    "currency": ("currency currency_code", ""),
    "unit": (
        "user_id user uid visitor_id visitor customer_id customer unit unit_id member_id person_id "
        "participant_id participant subject_id patient_id player_id distinct_id",
        "anonymous_id client_id account_id device_id cookie_id cookie user_pseudo_id "
        "full_visitor_id user_key user_hash user_name email session_id",
    ),
    "event_id": (
        "event_id decision_id impression_id request_id exposure_id insert_id message_id row_id "
        "record_id log_id uuid",
        "id transaction_id order_id",
    ),
    "weight": (
        "weight weights sample_weight sampling_weight survey_weight case_weight row_weight "
        "freq_weight frequency_weight wt wgt cnt count_star row_count num_rows n_rows len",
        "",
    ),
    "status": ("status", ""),
    "eligible": ("eligible", ""),
    "state": ("state from_state current_state", "from observation obs s"),
    "action": ("action", "decision treatment a"),
    "next_state": (
        "next_state to_state new_state state_next",
        "to next next_observation next_obs s_next next_s s2",
    ),
    "probability": ("probability prob", "p"),
    "cost": ("cost costs", ""),
    "count": ("count counts", "frequency freq"),
    "done": ("done terminal terminated", ""),
    "label": ("label class target", "y"),
}
_NOT_A_COUNT = re.compile(
    r"%|[(\[].{0,80}\b(percent|pct|rate|per|thousands?|millions?|k|m|1?000s?)\b", re.IGNORECASE
)


_RATE = re.compile(r"\b(rate|ratio|ctr|cvr|cr|pct|percent|percentage)\b")
# Words around the name of a count that leave it a count, as in "# of Impressions".
_AROUND_A_COUNT = re.compile(
    r"^((number|num|nb|no|n|total|sum|count|unique|link|of) )+| (count|total|sum)$"
)
_A_PERSONS_ID = re.compile(r"\b(user|visitor|customer|member) ?(id|no|number|uuid)$")


@lru_cache(1 << 12)
def key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


_KEYS = {
    role: [{key(name) for name in tier.split()} for tier in tiers] for role, tiers in _NAMES.items()
}
# Single letters are as likely to be values as names.
_TELLING = frozenset(
    name for tiers in _KEYS.values() for tier in tiers for name in tier if len(name) > 1
)


def candidates(role: str, columns: Sequence[str]) -> list[str]:
    """The columns whose names suit `role` best."""
    if role in ("trials", "successes", "count"):
        columns = [column for column in columns if not _NOT_A_COUNT.search(column)]
    # A remark in brackets, such as a unit, is no part of the name.
    keys = {column: key(re.sub(r"[(\[].*", "", column)) for column in columns}
    tiers = ([column for column in columns if keys[column] in tier] for tier in _KEYS[role])
    usual, *vaguer = tiers
    if role in ("trials", "successes"):
        # "Opens" counts one person many times, so "Unique opens" is never passed over for it.
        longer = [column for column in columns if not usual or "unique" in keys[column]]
        cores = {column: key(_AROUND_A_COUNT.sub("", words(column))) for column in longer}
        usual += [column for column in longer if cores[column] in _KEYS[role][0]]
    if role == "unit" and not usual:
        usual = [column for column in columns if _A_PERSONS_ID.search(words(column))]
    return next(filter(None, (usual, *vaguer)), [])


def mentions(role: str, column: str) -> bool:
    """Whether some word of `column` is a usual name for `role`, as in "ad impressions"."""
    return not _KEYS[role][0].isdisjoint(words(column).split())


def are_opposites(successes: str, failures: str) -> bool:
    """As "Successes" and "Failures" are, or "Converted" and "Not converted"."""
    stem = key(successes)[:5]
    return stem in key(failures) or (stem == "succe" and key(failures).startswith("fail"))


def is_flag(column: str) -> bool:
    """Whether the name promises only yes and no, as "converted" does."""
    return key(column) in _KEYS["successes"][1] | {"purchased"}


def may_be_rate(column: str) -> bool:
    """People say "conversion" for the rate as often as for the count."""
    return words(column) in ("conversion", "success")


def is_rate(column: str) -> bool:
    return "%" in column or _RATE.search(words(column)) is not None


def words(column: str) -> str:
    """A name in lower case, with a space between words and no remark in brackets."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", column))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def is_usual(role: str, column: str) -> bool:
    """Whether `column` has one of the role's usual names, and not merely a vague one."""
    return key(words(column)) in _KEYS[role][0]


def known(cells: Iterable[str]) -> frozenset[str]:
    """The keys of those `cells` that are names of some role."""
    return _TELLING.intersection(map(key, cells))


def count_known(cells: Iterable[str]) -> int:
    return len(known(cells))
