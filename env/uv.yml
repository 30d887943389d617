channels: [conda-forge]
dependencies:
  - uv=0.12.21
  - python=3.15.1
