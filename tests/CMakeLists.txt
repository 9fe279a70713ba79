# The tests, mirroring src/.
