# Real tables from the UCI repository that ship with scikit-learn.
breast_cancer: {kind: sklearn, table: breast_cancer, rows: 569, width: 30}
digits: {kind: sklearn, table: digits, rows: 1797, width: 64, classes: 10}
iris: {kind: sklearn, table: iris, rows: 150, width: 4, classes: 3}
wine: {kind: sklearn, table: wine, rows: 178, width: 13, classes: 3}

# The GMU paper's 27 OpenML tasks, which it takes from Table 9 of Kadra et al. (2021). Each dataset's page on
# openml.org credits its creators. `width` is the paper's Table 14. docs/tabular.md describes the keys.
credit-g:
  {kind: openml, task_id: 233088, benchmark: true, shape: [1000, 21], width: 63, classes: 2,
   shares: [70.00, 30.00], md5: "9a475053fed0c26ee95cd4525e50074c"}
anneal:
  {kind: openml, task_id: 233090, benchmark: true, shape: [898, 39], width: 72, classes: 5,
   shares: [76.17, 0.89], md5: "4eaed8b6ec9d8211024b6c089b064761"}
kr-vs-kp:
  {kind: openml, task_id: 233091, benchmark: true, shape: [3196, 37], width: 74, classes: 2,
   shares: [52.22, 47.78], md5: "ad6eb32b7492524d4382a40e23cdbb8e"}
mfeat-factors:
  {kind: openml, task_id: 233093, benchmark: true, shape: [2000, 217], width: 216, classes: 10,
   shares: [10.00, 10.00], md5: "2c55b6bb1ad6eaad86d6e6bc0a1d4e1b"}
vehicle:
  {kind: openml, task_id: 233094, benchmark: true, shape: [846, 19], width: 18, classes: 4,
   shares: [25.77, 23.52], md5: "fbba18157b188f309d772f9ca4e578f5"}
kc1:
  {kind: openml, task_id: 233096, benchmark: true, shape: [2109, 22], width: 21, classes: 2,
   shares: [84.54, 15.46], md5: "bcc004464934075ecaf54d84e45c427a"}
phoneme:
  {kind: openml, task_id: 233103, benchmark: true, shape: [5404, 6], width: 5, classes: 2,
   shares: [70.65, 29.35], md5: "902ff27649dbfb512f3fb01fc05c6b24"}
cnae-9:
  {kind: openml, task_id: 233108, benchmark: true, shape: [1080, 857], width: 856, classes: 9,
   shares: [11.11, 11.11], md5: "76e93d20cebbeb462d01358a94a464e2"}
blood-transfusion:
  {kind: openml, task_id: 233109, benchmark: true, shape: [748, 5], width: 4, classes: 2,
   shares: [76.20, 23.80], md5: "c3242468edab8c2e7a907674122dc851"}
Australian:
  {kind: openml, task_id: 233115, benchmark: true, shape: [690, 15], width: 42, classes: 2,
   shares: [55.51, 44.49]}
car:
  {kind: openml, task_id: 233116, benchmark: true, shape: [1728, 7], width: 21, classes: 4,
   shares: [70.02, 3.76]}
segment:
  {kind: openml, task_id: 233117, benchmark: true, shape: [2310, 20], ignored: 3, width: 16, classes: 7,
   shares: [14.29, 14.29]}
jasmine:
  {kind: openml, task_id: 233134, benchmark: true, shape: [2984, 145], width: 280, classes: 2,
   shares: [50.00, 50.00]}
sylvine:
  {kind: openml, task_id: 233135, benchmark: true, shape: [5124, 21], width: 20, classes: 2,
   shares: [50.00, 50.00]}
adult:
  {kind: openml, task_id: 233099, benchmark: true, shape: [48842, 15], width: 105, classes: 2,
   shares: [76.07, 23.93], md5: "bb6510925e5d4b23d136715febb2cdf5"}
nomao:
  {kind: openml, task_id: 233107, benchmark: true, shape: [34465, 119], width: 174, classes: 2,
   shares: [71.44, 28.56]}
bank-marketing:
  {kind: openml, task_id: 233110, benchmark: true, shape: [45211, 17], width: 51, classes: 2,
   shares: [88.30, 11.70], md5: "b29d2eb78e508569fd41172c97bda00e"}
jungle_chess:
  {kind: openml, task_id: 233119, benchmark: true, shape: [44819, 7], width: 6, classes: 3,
   shares: [51.46, 9.67], md5: "25ca110c24c9dc3ffdcb5c2453382778"}
volkert:
  {kind: openml, task_id: 233124, benchmark: true, shape: [58310, 181], width: 180, classes: 10,
   shares: [21.96, 2.33]}
helena:
  {kind: openml, task_id: 233122, benchmark: true, shape: [65196, 28], width: 27, classes: 100,
   shares: [6.14, 0.17]}
connect-4:
  {kind: openml, task_id: 233112, benchmark: true, shape: [67557, 43], width: 126, classes: 3,
   shares: [65.83, 9.55]}
higgs:
  {kind: openml, task_id: 233114, benchmark: true, shape: [98050, 29], width: 28, classes: 2,
   shares: [52.86, 47.14]}
numerai28.6:
  {kind: openml, task_id: 233120, benchmark: true, shape: [96320, 22], width: 21, classes: 2,
   shares: [50.52, 49.48]}
walking-activity:
  {kind: openml, task_id: 233102, benchmark: true, shape: [149332, 5], width: 4, classes: 22,
   shares: [14.73, 0.61]}
ldpa:
  {kind: openml, task_id: 233106, benchmark: true, shape: [164860, 8], width: 14, classes: 11,
   shares: [33.05, 0.84]}
aloi:
  {kind: openml, task_id: 233142, benchmark: true, shape: [108000, 129], width: 128, classes: 1000,
   shares: [0.10, 0.10]}
skin-segmentation:
  {kind: openml, task_id: 233104, benchmark: true, shape: [245057, 4], width: 3, classes: 2,
   shares: [79.25, 20.75], md5: "5dd4d1f27c2b1c6361c18dfda6fb61d6"}
