"""A generated newspaper about invented places, and the true region of each of its cities.

Most articles report from one city and may name its region. The rest is what makes real news hard to mine: people
named like cities, round-ups that list many regions, and mentions of unrelated places. Nothing here knows an estimator.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# 430,000 articles, with 100,000 to 200,000 city-region pairs a period: `generate(**PAPER_SIZE)`.
PAPER_SIZE = {"periods": 14, "articles_per_period": 30_715, "cities": 6_000, "regions": 60}

FIRST_MONTH = np.datetime64("1991-01")
MONTHS_PER_PERIOD = 6

ROUND_UP_SHARE = 0.04
CITIES_PER_ROUND_UP = 10
SURNAME_SHARE = 0.1
PEOPLE_PER_ARTICLE = 0.5
OTHER_CITIES_PER_ARTICLE = 0.4
OTHER_REGIONS_PER_ARTICLE = 0.5
# The chance that a drifting city's region is named moves between these, upward for half of them.
DRIFT = (0.1, 0.95)
DRIFTING_CITIES = slice(3, 9)

STARTS = (
    "Al Ast Bar Bel Bren Cal Cor Dal Dun El Fal Fen Gar Glen Hav Hes Ith Jor Kel Kir "
    "Lan Lor Mar Mel Nor Or Pel Quen Ros Sal Sel Tar Thorn Ul Val Ver Wen Wil Yar Zel"
)
MIDDLES = "a en i o er an el in"
CITY_ENDINGS = "bury by combe dale field ford gate ham haven holm mere mouth port stead ton vik well wick"
REGION_ENDINGS = "land mark shire"

CITY_NEWS = (
    "A new bridge opened in {}.",
    "The council of {} passed its budget.",
    "Heavy rain closed the schools of {}.",
    "A factory in {} will hire forty workers.",
    "Crowds filled the spring market in {}.",
)
OWN_REGION = (
    "The governor of {} paid a visit.",
    "Officials of {} are following the matter.",
    "It is the talk of {}.",
)
PEOPLE = ("Ms {} declined to comment.", "Mr {} spoke for the residents.", "Dr {} called for patience.")
OTHER_PLACE = ("Visitors came from {}.", "A similar case was reported in {}.", "The contractor is based in {}.")
ROUND_UP_REGIONS = ("Results are in from {}.", "Forecasts were issued for {}.", "Prices rose in {}.")
ROUND_UP_CITIES = ("Records were set in {}.", "Figures are still awaited from {}.")


class _Sentences(NamedTuple):
    article: np.ndarray
    text: pa.Array


@dataclass(frozen=True)
class _Country:
    """Cities and regions are numbered from the most often mentioned."""

    city_names: pa.Array
    region_names: pa.Array
    region_of_city: np.ndarray
    chance_region_is_named: np.ndarray
    cities_that_are_surnames: np.ndarray


def generate(
    periods: int = 6, articles_per_period: int = 3_000, cities: int = 600, regions: int = 24, seed: int = 0
) -> tuple[pa.Table, pa.Table]:
    """The articles (date, text), in half-year periods from 1991, and the truth (city, region).

    >>> articles, truth = generate(periods=2, articles_per_period=10, cities=5, regions=2)
    >>> articles.num_rows, truth.column_names
    (20, ['city', 'region'])
    """
    if min(periods, articles_per_period, cities, regions) < 1:
        raise ValueError("periods, articles_per_period, cities and regions must each be at least 1")
    random = np.random.default_rng(seed)
    country = _invent_country(random, cities, regions)
    issues = [
        pa.table(
            {
                "date": _dates(random, period, articles_per_period),
                "text": _articles(random, country, articles_per_period, progress),
            }
        )
        for period, progress in enumerate(np.linspace(0, 1, periods))
    ]
    truth = pa.table({"city": country.city_names, "region": country.region_names.take(country.region_of_city)})
    return pa.concat_tables(issues), truth


def _invent_country(random: np.random.Generator, cities: int, regions: int) -> _Country:
    return _Country(
        city_names=_invent_names(random, cities, CITY_ENDINGS),
        region_names=_invent_names(random, regions, REGION_ENDINGS),
        region_of_city=_zipf(random, regions, cities, exponent=0.5),
        chance_region_is_named=random.beta(3, 3, cities),
        cities_that_are_surnames=random.permutation(cities)[: max(1, round(cities * SURNAME_SHARE))],
    )


def _invent_names(random: np.random.Generator, count: int, endings: str) -> pa.Array:
    """Distinct names, with no more syllables than it takes to have enough."""
    names: set[str] = set()
    middles: list[list[str]] = []
    while len(names) < count:
        names.update(map("".join, product(STARTS.split(), *middles, endings.split())))
        middles.append(MIDDLES.split())
    return pa.array(sorted(names)).take(random.permutation(len(names))[:count])


def _zipf(random: np.random.Generator, choices: int, draws: int, exponent: float = 1.0) -> np.ndarray:
    weights = np.arange(1, choices + 1) ** -exponent
    return random.choice(choices, draws, p=weights / weights.sum())


def _dates(random: np.random.Generator, period: int, count: int) -> pa.Array:
    start, end = (FIRST_MONTH + MONTHS_PER_PERIOD * np.array([period, period + 1])).astype("datetime64[D]")
    return pa.array(start + np.sort(random.integers((end - start).astype(int), size=count)))


def _articles(random: np.random.Generator, country: _Country, count: int, progress: float) -> pa.Array:
    is_round_up = random.random(count) < ROUND_UP_SHARE
    sentences = [
        *_reports(random, country, np.flatnonzero(~is_round_up), progress),
        *_round_ups(random, country, np.flatnonzero(is_round_up)),
        *_asides(random, country, np.arange(count)),
    ]
    article = np.concatenate([part.article for part in sentences])
    in_reading_order = pa.concat_arrays([part.text for part in sentences]).take(np.argsort(article, kind="stable"))
    offsets = np.concatenate([[0], np.bincount(article, minlength=count).cumsum()])
    return pc.binary_join(pa.ListArray.from_arrays(offsets, in_reading_order), " ")


def _reports(random: np.random.Generator, country: _Country, articles: np.ndarray, progress: float) -> list[_Sentences]:
    """News from one city. `progress` runs from 0 in the first period to 1 in the last."""
    chance = country.chance_region_is_named.copy()
    drifting = chance[DRIFTING_CITIES]
    drifting[0::2] = np.interp(progress, (0, 1), DRIFT)
    drifting[1::2] = np.interp(1 - progress, (0, 1), DRIFT)

    city = _zipf(random, len(country.city_names), len(articles))
    names_region = random.random(len(articles)) < chance[city]
    region = country.region_of_city[city[names_region]]
    return [
        _write(random, CITY_NEWS, articles, country.city_names.take(city)),
        _write(random, OWN_REGION, articles[names_region], country.region_names.take(region)),
    ]


def _round_ups(random: np.random.Generator, country: _Country, articles: np.ndarray) -> list[_Sentences]:
    """Election nights and weather pages: a large share of all regions, and some cities."""
    regions = len(country.region_names)
    coverage = random.uniform(0.1, 0.9, (len(articles), 1))
    listing, region = np.nonzero(random.random((len(articles), regions)) < coverage)
    citing = articles.repeat(1 + random.poisson(CITIES_PER_ROUND_UP - 1, len(articles)))
    # Round-ups reach small places that seldom make news of their own.
    city = _zipf(random, len(country.city_names), len(citing), exponent=0.7)
    return [
        _write(random, ROUND_UP_REGIONS, articles[listing], country.region_names.take(region)),
        _write(random, ROUND_UP_CITIES, citing, country.city_names.take(city)),
    ]


def _asides(random: np.random.Generator, country: _Country, articles: np.ndarray) -> list[_Sentences]:
    """Names that have nothing to do with the article's own place."""
    asides = []
    for templates, names, per_article in [
        (PEOPLE, country.city_names.take(country.cities_that_are_surnames), PEOPLE_PER_ARTICLE),
        (OTHER_PLACE, country.city_names, OTHER_CITIES_PER_ARTICLE),
        (OTHER_PLACE, country.region_names, OTHER_REGIONS_PER_ARTICLE),
    ]:
        mentioning = articles.repeat(random.poisson(per_article, len(articles)))
        asides.append(_write(random, templates, mentioning, names.take(_zipf(random, len(names), len(mentioning)))))
    return asides


def _write(
    random: np.random.Generator, templates: tuple[str, ...], articles: np.ndarray, names: pa.Array
) -> _Sentences:
    """One sentence about each name."""
    chosen = random.integers(len(templates), size=len(articles))
    halves = zip(*(template.split("{}") for template in templates), strict=True)
    before, after = (pa.array(half).take(chosen) for half in halves)
    return _Sentences(articles, pc.binary_join_element_wise(before, names, after, ""))
