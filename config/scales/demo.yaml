description: >-
  A first look that needs no network: real digits and tables that ship with the libraries, and synthetic tasks.
  Networks are smaller and training is shorter than in the papers, so the numbers show direction only.
seeds: 3
