"""From a data frame to a network's inputs, by an encoder that can be stored as plain JSON."""

import warnings
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
import sklearn
from numpy.typing import DTypeLike
from pydantic import Field, ValidationError
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from gmulab.errors import GmulabError
from gmulab.strict import StrictModel

# Scaled inputs are clipped to this size. A value so many training ranges away is an extreme outlier anyway, and a
# larger one could overflow.
FARTHEST = 1e4
# Rows are encoded this many at a time, which bounds scikit-learn's float64 copies.
CHUNK_ROWS = 20_000
# The results of pandas' `infer_dtype` that count as numbers, and as dates.
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "timedelta64", "timedelta", "complex")
_DATES = ("datetime64", "datetime", "date")


class Number(StrictModel):
    """A column of numbers, or of dates as days since 1970.

    `median` fills the gaps (missing values). It is None in a model from the first release, which refuses gaps.
    """

    kind: Literal["number", "date"] = "number"
    name: str
    low: float
    median: float | None
    high: float

    @classmethod
    def fit(cls, name: str, values: np.ndarray, kind: Literal["number", "date"] = "number") -> Self:
        # The median may average two values. Halving them first keeps that from overflowing.
        low, median, high = 2 * np.nanquantile(values / 2, [0, 0.5, 1])
        return cls(kind=kind, name=name, low=low, median=median, high=high)

    def read(self, column: pd.Series) -> np.ndarray:
        """The values (n,), ready for scikit-learn's scaler."""
        values = _numbers(column, self.name, self.kind)
        if self.median is None and np.isnan(values).any():
            raise GmulabError(
                f'the column "{self.name}" has gaps, and this model predates their support. Fit it again.'
            )
        return self._rescaled(values)

    def examples(self) -> np.ndarray:
        """Three values with the range and the median of the training rows."""
        middle = self.low if self.median is None else self.median
        return self._rescaled(np.array([self.low, middle, self.high]))

    def _rescaled(self, values: np.ndarray) -> np.ndarray:
        # A column that never varied taught the network nothing, so no later value may move its input.
        if self.low == self.high:
            return values * 0
        # Divide by the largest magnitude in training first. Otherwise scikit-learn's scaler would treat a column of
        # tiny values as constant, and overflow on a column of huge ones.
        with np.errstate(over="ignore"):
            return np.clip(values / max(-self.low, self.high), -10 * FARTHEST, 10 * FARTHEST)


class Category(StrictModel):
    """A one-hot column with an input for each of `categories`. A gap or an unknown value leaves them all at 0."""

    kind: Literal["category"] = "category"
    name: str
    categories: tuple[str, ...]

    def read(self, column: pd.Series) -> np.ndarray:
        """Each row's position (n,) in `categories`, or -1."""
        codes, labels = _factorized(column, self.name)
        return np.append(pd.Index(self.categories).get_indexer(labels), -1)[codes]

    def examples(self) -> np.ndarray:
        return np.zeros(3)


class Encoder(StrictModel):
    """What the training rows say about each column. scikit-learn's transformers are rebuilt from that.

    The inputs are the numbers, scaled to [0, 1] and with the median in their gaps, and then the categories, one-hot.
    Within each part the columns keep their order.
    """

    columns: tuple[Annotated[Number | Category, Field(discriminator="kind")], ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame, max_categories: int | None = None) -> Self:
        """Learn from `frame`, whose types say which columns are numbers, dates and categories.

        A column keeps only its `max_categories` commonest categories.
        """
        named = _by_name(frame)
        encoder = cls(columns=tuple(_describe(column, name, max_categories) for name, column in named.items()))
        if not encoder.width:
            raise GmulabError("every column is empty or holds a single value, so there is nothing to learn from.")
        return encoder

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            problem = error.errors()[0]
            raise GmulabError(f"the stored encoder is damaged at {problem['loc']}: {problem['msg']}.") from None

    def to_json(self) -> dict[str, Any]:
        """The encoder as plain JSON. It has no format version of its own, since the file that holds it has one."""
        return self.model_dump(mode="json")

    @property
    def width(self) -> int:
        """The number of inputs."""
        return sum(1 if isinstance(column, Number) else len(column.categories) for column in self.columns)

    def inputs_of(self) -> dict[str, slice]:
        """For each column, the slice of the encoded inputs that it fills, in the order of the inputs."""
        ordered = sorted(self.columns, key=lambda column: isinstance(column, Category))
        ends = np.cumsum([0, *(1 if isinstance(each, Number) else len(each.categories) for each in ordered)]).tolist()
        return {column.name: slice(*span) for column, span in zip(ordered, pairwise(ends), strict=True)}

    def transform(
        self, frame: pd.DataFrame, dtype: DTypeLike = np.float32, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """The inputs (n, width) for `frame`, or for its `rows`. Columns are found by name, and others are ignored."""
        names = [column.name for column in self.columns]
        frame = _by_name(frame.loc[:, frame.columns.map(str).isin(names)])
        missing = [f'"{name}"' for name in names if name not in frame]
        if missing:
            raise GmulabError(f"the data lacks columns that the model was fitted on: {', '.join(missing)}.")
        inputs = np.empty((len(frame if rows is None else rows), self.width), dtype)
        with sklearn.config_context(transform_output="default"):
            transformer = _transformer(self.columns)
            for start in range(0, len(inputs), CHUNK_ROWS):
                part = slice(start, start + CHUNK_ROWS)
                chunk = frame.iloc[part if rows is None else rows[part]]
                values = np.stack([column.read(chunk[column.name]) for column in self.columns]).T
                inputs[part] = transformer.transform(values).clip(-FARTHEST, FARTHEST)
        return inputs


@lru_cache(8)
def _transformer(columns: tuple[Number | Category, ...]) -> ColumnTransformer:
    """The fitted scikit-learn transformer for `columns`.

    Fitting it on each column's `examples` restores its state without setting scikit-learn's private attributes.
    """
    numbers = [index for index, column in enumerate(columns) if isinstance(column, Number)]
    levels = {
        index: np.arange(len(column.categories))
        for index, column in enumerate(columns)
        if isinstance(column, Category) and column.categories
    }
    # There is no missing-value indicator, because it would outweigh the scaled numbers in a GMU's distances.
    scale = make_pipeline(MinMaxScaler(), SimpleImputer(strategy="median"))
    one_hot = OneHotEncoder(categories=list(levels.values()), handle_unknown="ignore", sparse_output=False)
    transformer = ColumnTransformer([("numbers", scale, numbers), ("categories", one_hot, list(levels))], n_jobs=1)
    return transformer.fit(np.stack([column.examples() for column in columns]).T)


def _by_name(frame: pd.DataFrame) -> pd.DataFrame:
    named = frame.set_axis(frame.columns.map(str), axis=1)
    repeated = named.columns[named.columns.duplicated()]
    if len(repeated):
        raise GmulabError(f'two columns are named "{repeated[0]}". Rename or drop one.')
    return named


def _describe(column: pd.Series, name: str, max_categories: int | None) -> Number | Category:
    content = pd.api.types.infer_dtype(column.dropna())
    gaps = column.isna()
    if gaps.all():
        return Category(name=name, categories=())
    if content in _NUMBERS + _DATES:
        kind: Literal["number", "date"] = "date" if content in _DATES else "number"
        return Number.fit(name, _numbers(column, name, kind), kind)
    codes, labels = _factorized(column, name)
    counts = pd.Series(np.bincount(codes[codes >= 0]), labels).groupby(level=0).sum()
    if len(counts) == 1 and not gaps.any():
        return Category(name=name, categories=())
    if max_categories and len(counts) > max_categories:
        warnings.warn(
            f'the column "{name}" has {len(counts):,} categories, and only the {max_categories} commonest are used. '
            "Drop it if it is an identifier or free text, or convert it if it holds numbers or dates.",
            stacklevel=2,
        )
        counts = counts.nlargest(max_categories)
    return Category(name=name, categories=tuple(sorted(counts.index)))


def _numbers(column: pd.Series, name: str, kind: str) -> np.ndarray:
    """`column` as float64 (n,), with NaN for gaps. Dates and durations are counted in days."""
    if column.dtype.kind not in "fiub":
        column = _parsed(column, name, kind)
    elif kind == "date" and column.notna().any():
        raise GmulabError(f'the column "{name}" held dates in training, and now holds numbers.')
    values = column.to_numpy(np.float64, na_value=np.nan)
    if np.isinf(values).any():
        raise GmulabError(f'the column "{name}" holds an infinity. Replace it with a number or with NaN.')
    return values


def _parsed(column: pd.Series, name: str, kind: str) -> pd.Series:
    if column.isna().all():
        return pd.Series(np.nan, column.index)
    try:
        if kind == "date":
            # Only ISO 8601 is accepted. Forms such as 01/02/2024 are ambiguous, so the caller must convert them.
            moments = pd.to_datetime(column, format="ISO8601", utc=True).dt.as_unit("us")
            return (moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)
        if pd.api.types.infer_dtype(column).startswith("timedelta"):
            return pd.to_timedelta(column) / pd.Timedelta(days=1)
        return column.astype(object).where(column.notna(), np.nan).map(float)
    except (ValueError, TypeError) as error:
        cause = str(error).partition("\n")[0].removesuffix(" You might want to try:").rstrip(".")
        raise GmulabError(f'the column "{name}" must hold {kind}s ({cause}). Correct or empty that cell.') from None


def _factorized(column: pd.Series, name: str) -> tuple[np.ndarray, list[str]]:
    """Each row's code (n,), which is -1 for a gap, and each code's value as text."""
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise GmulabError(f'the column "{name}" holds values that cannot be categories ({error}). Drop it.') from None
    # One gap makes pandas read a column of whole numbers as floats, and 3.0 is still the category 3.
    whole = (int(value) if isinstance(value, float | np.floating) and value.is_integer() else value for value in values)
    return codes, [str(value) for value in whole]
