description: Redrawn from the results in results/recorded, with no data and no training.
# Nothing is run at this scale: each study keeps the settings that it was recorded with.
seeds: 1
