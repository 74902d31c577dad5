# Real tables from the UCI repository that ship with scikit-learn.
breast_cancer: {kind: sklearn, table: breast_cancer, rows: 569, width: 30}
digits: {kind: sklearn, table: digits, rows: 1797, width: 64}
iris: {kind: sklearn, table: iris, rows: 150, width: 4}
wine: {kind: sklearn, table: wine, rows: 178, width: 13}
