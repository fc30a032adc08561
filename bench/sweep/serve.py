"""The program of a worker. It is a module of its own so that jobs unpickle as the classes that were pickled."""

import sys

from bench.sweep.worker import serve

if __name__ == "__main__":
    serve(sys.argv[1])
