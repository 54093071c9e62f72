"""A script: a MATLAB v5 file on standard input, the variables named as arguments as .npy on standard output.

One wrong byte can crash SciPy's reader, and with it a server and all its visitors. So it runs apart.
"""

import sys
from io import BytesIO

import numpy as np
from scipy.io import loadmat
from scipy.sparse import issparse

if __name__ == "__main__":
    variables = loadmat(BytesIO(sys.stdin.buffer.read()), variable_names=sys.argv[1:])
    for name in sys.argv[1:]:
        array = variables[name]
        # Sparse logical arrays are listed as plain ones.
        np.save(stream := BytesIO(), array.toarray() if issparse(array) else array, allow_pickle=False)
        sys.stdout.buffer.write(stream.getbuffer())
