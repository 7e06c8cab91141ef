"""The two forms of a blob's digest, as content.proto defines them."""

import hashlib

MIB = 1 << 20


def plain_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def tree_digest(data: bytes) -> str:
    leaves = (plain_digest(data[start : start + MIB]) for start in range(0, len(data), MIB))
    return "tree_" + plain_digest("".join(leaves).encode())
