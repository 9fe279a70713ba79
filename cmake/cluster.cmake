# shoal::cluster: communication, the low-rank approximation across ranks, HDF5 files and jobs.
