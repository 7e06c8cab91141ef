"""A blob's digest, in either of the forms that `Blob` defines."""

import hashlib

_TREE = "tree_"
_LEAF_BYTES = 1 << 20


def has_digest(data: bytes | bytearray, digest: str) -> bool:
    if not digest.startswith(_TREE):
        return hashlib.sha256(data).hexdigest() == digest
    root = hashlib.sha256()
    with memoryview(data) as view:
        for offset in range(0, len(view), _LEAF_BYTES):
            root.update(hashlib.sha256(view[offset : offset + _LEAF_BYTES]).hexdigest().encode())
    return _TREE + root.hexdigest() == digest
