"""Writing only what changed: a zstd frame with the previous commit as its dictionary."""

import zstandard

_MAX_WINDOW_LOG = 30


def _dictionary(previous: bytes) -> zstandard.ZstdCompressionDict | None:
    if not previous:
        return None
    return zstandard.ZstdCompressionDict(previous, dict_type=zstandard.DICT_TYPE_RAWCONTENT)


def compress(data: bytes, previous: bytes) -> bytes:
    # The window and the match tables must reach back over the whole dictionary, or a large state is
    # written again in full. A table reaches over eight bytes for each entry.
    reach = min(max((len(data) + len(previous)).bit_length(), 12), _MAX_WINDOW_LOG)
    table_log = min(max(reach - 3, 11), 24)
    parameters = zstandard.ZstdCompressionParameters.from_level(
        3, window_log=reach, hash_log=table_log, chain_log=table_log
    )
    compressor = zstandard.ZstdCompressor(compression_params=parameters, dict_data=_dictionary(previous))
    return compressor.compress(data)


def decompress(frame: bytes, previous: bytes) -> bytes:
    decompressor = zstandard.ZstdDecompressor(_dictionary(previous), max_window_size=1 << _MAX_WINDOW_LOG)
    return decompressor.decompress(frame)
