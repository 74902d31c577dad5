description: This report is drawn from the record, which is the scores of the runs that are kept in results/recorded.
# Nothing is run at this scale: each study keeps the settings that it was recorded with.
seeds: 1
