channels: [conda-forge]
dependencies:
  - nodejs=26.10.0
