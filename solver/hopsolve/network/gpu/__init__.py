"""The neuron families on a GPU. Each has its loops in a `.cu` file, and their planning in a `.py` file.

A network here holds many more replicas than a CPU can polish, so reading it gives the best few.
"""
