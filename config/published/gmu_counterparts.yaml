# Which of our results answers each cell of gmu_cells.csv. The first entry that fits a cell is used.
#   tables, only                 the cells of these tables whose setting starts with `only`
#   study, settings_key          the study, and the part of its settings that these cells depend on
#   datasets, settings, models   our names, where they differ from the printed ones; of datasets, the first that was run
#   quoted                       models whose scores the paper itself takes from elsewhere, with their full names
#   caveat                       how every run of these cells differs from the paper's
#   fitted                       a reading that answers these cells where it was run: its settings' `suffix`, and a `text`
sparse_linear:
  tables: ["1"]
  study: sparse_linear
  caveat: &unstated our training settings, since the paper gives none
tree:
  tables: ["10"]
  study: synthetic
  settings_key: tree
  caveat: our training settings, since the paper gives none; GM1, GM2 and MGN with one coefficient for each sample
polynomial: {tables: ["11"], study: synthetic, settings_key: polynomial, caveat: *unstated}
gaussian:
  tables: ["12"]
  study: synthetic
  settings_key: gaussian
  caveat: *unstated
  fitted: {suffix: ;reading=fitted, text: a reading that was fitted to this table}

from_svhn: &transfer
  tables: ["2"]
  only: train=SVHN
  study: transfer
  settings_key: domains.svhn
  datasets: {SVHN: [svhn], MNIST: [mnist]}
  settings: {train=SVHN;test=SVHN: train=svhn, train=SVHN;test=MNIST: train=svhn, train=MNIST;test=SVHN: train=mnist}
  models: {GMU: gmu_resnet18, Standard: resnet18}
from_mnist:
  <<: *transfer
  only: train=MNIST
  settings_key: domains.mnist
  models: {GMU: gmu_cnn, Standard: cnn}
  caveat: our conversion of SVHN to grey, since the paper gives none

tabular:
  tables: ["3", "13"]
  study: tabular
  datasets: {blood: [blood-transfusion], bank: [bank-marketing], skin-seg: [skin-segmentation]}
  models: {Resnet-530: tabular_resnet, GMU-S: gmu_s, GMU-D: gmu_d}
  quoted: {XGB.: XGBoost, ASK-G.: auto-sklearn, TabN.: TabNet, AutoGL. S: AutoGluon}
  caveat: our learning rate and batch size, since the paper gives none

mnist: &mnist
  tables: [4a, "5"]
  study: vision
  settings_key: experiments.mnist
  datasets: {MNIST: [mnist, mnist_5k]}
  models: {CNN: cnn, GMU-CNN: gmu_cnn}
fashion_mnist:
  <<: *mnist
  tables: ["6"]
  settings_key: experiments.fashion_mnist
  datasets: {Fashion-MNIST: [fashion_mnist]}
smallnorb:
  tables: [4b]
  study: vision
  settings_key: experiments.smallnorb
  datasets: {smallNORB: [smallnorb]}
  settings: {corrupted: clutter}
  caveat: the network of the authors' code, and the cluttered NORB as the corrupted set
  models:
    CNN: norb_cnn
    GMU-CNN (1S-1D): gmu1_norb_cnn
    GMU-CNN (2D-1S): gmu1_degree2_norb_cnn
    GMU-CNN (3S-1D): gmu3_norb_cnn
cifar10:
  tables: [4c, "7"]
  study: vision
  settings_key: experiments.cifar10
  datasets: {CIFAR-10: [cifar10, cifar10_sample]}
  models: {VGG-16: vgg16, GMU(3)-VGG: gmu3_vgg16_rescaled, GMU(8)-VGG: gmu8_vgg16_rescaled}

cost: {tables: ["14", "15", "16"], study: cost}
