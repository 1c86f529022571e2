# The headline figures that clpeak also gives.
benchmarks:
  arithmetic:
    - {op: [fma], dtype: [float, double, half], width: [1, 2, 4, 8, 16]}
    - {op: [mad], dtype: [int], width: [1, 4, 16]}
  bandwidth:
    - {op: [read, write, copy], working_set: [1 GiB]}
    - {op: [read, write, copy], working_set: [8 GiB], device_type: [gpu, accelerator]}
  local_memory: {width: [4], stride: [1]}
  transfer: {memory: [pageable, pinned], direction: [to_device, to_host], size: [128 MiB]}
  launch: {measure: [dispatch, round_trip]}
