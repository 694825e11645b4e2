from hashlib import sha512

from nodes.load.repository.fixity import digest_of
from nodes.load.repository.stream import BLOCK


def test_small_and_large_blocks_are_hashed_in_order():
    sizes = [5, BLOCK, 7, BLOCK, BLOCK, BLOCK, BLOCK, 3, 0]
    blocks = [bytes([number]) * size for number, size in enumerate(sizes)]
    assert digest_of(blocks, "sha512") == sha512(b"".join(blocks)).hexdigest()
