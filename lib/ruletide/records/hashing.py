"""Hashes of names and records that are the same in every process, chunk and run."""

import numpy as np
import pyarrow as pa

from ruletide.jit import inner_kernel, subroutine
from ruletide.records.lists import Lists


def hash_records(records: Lists, names: pa.Array) -> np.ndarray:
    hashes = np.empty(records.size, np.uint64)
    _hash_sets(records, hash_texts(names), hashes)
    return hashes


def hash_texts(texts: pa.Array) -> np.ndarray:
    _, offsets, characters = texts.buffers()
    starts = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    hashes = np.empty(len(texts), np.uint64)
    _hash_bytes(starts.copy(), np.frombuffer(characters or b"", np.uint8).copy(), hashes)
    return hashes


def hash_numbers(numbers: np.ndarray) -> np.ndarray:
    hashes = (numbers + 0.0).view(np.uint64)  # -0.0 has other bits than 0.0
    _mix_each(hashes)
    return hashes


@subroutine
def mix(value: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inner_kernel
def _mix_each(values: np.ndarray) -> None:
    for at in range(len(values)):
        values[at] = mix(values[at])


@inner_kernel
def _hash_bytes(starts: np.ndarray, characters: np.ndarray, hashes: np.ndarray) -> None:
    for text in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for position in range(starts[text], starts[text + 1]):
            value = (value ^ np.uint64(characters[position])) * np.uint64(0x100000001B3)
        hashes[text] = mix(value)


@inner_kernel
def _hash_sets(records: Lists, name_hashes: np.ndarray, hashes: np.ndarray) -> None:
    for record in range(len(hashes)):
        value = np.uint64(1)
        for position in range(records.starts[record], records.starts[record + 1]):
            value += name_hashes[records.values[position]]
        hashes[record] = mix(value)
