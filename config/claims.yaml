# What the two papers claim, and the test that decides each claim. docs/verdicts.md describes each key.
gmu:
  title: The GMU paper
  questions:
    - text: Does a GMU first layer make a network more robust to corrupted images?
      place: 1
      figure: vision_summary
      claims:
        corrupted_mnist: on MNIST ({effect})
        corrupted_fashion_mnist: on Fashion-MNIST ({effect})
        corrupted_cifar10: on CIFAR-10 ({effect})
        corrupted_smallnorb: on NORB ({effect})
    - text: Do GMUs beat ordinary networks when a few linear causes make the data?
      place: 4
      figure: sparse_linear_summary
      claims:
        sparse_shifted: when those causes shift between training and testing ({effect})
        sparse_pca: against PCA for each class under that shift ({effect})
        sparse_unshifted: when nothing shifts ({effect})
    - &tables
      text: On real tables, is a GMU network less than 0.02 behind its rivals?
      place: 5
      figure: rivals_ranks
      claims:
        matched_resnet: against a residual network of its size, where the paper claims a win ({effect})
        tuned_xgboost: against XGBoost ({effect})
        tuned_catboost: against CatBoost ({effect})
        tuned_tabm: against TabM ({effect})
        tuned_tabnet: against TabNet ({effect})
        autogluon: against AutoGluon ({effect})
    # The weaker evidence, for runs without the study `rivals`.
    - <<: *tables
      figure: tabular_differences
      claims:
        tabular: against a residual network, where the paper claims a win ({effect})
        tabular_xgboost: against untuned XGBoost ({effect})
  claims:
    # On synthetic tasks a margin is 0.02, or 0.01 where every network is right over nine times in ten.
    sparse_shifted: &sparse
      text: On sparse linear tasks under shift, GMU(3) beats every MLP and ResNet
      source: Table 1
      study: sparse_linear
      family: sparse_linear
      where: {metric: accuracy, setting: "*test=ood"}
      a: {model: GMU(3)}
      b: {model: [MLP, MLP (norm.), "R-[1,1]", "R-[1,1] (norm.)"]}
      each: [model]
      across: [setting, seed]
      above: 0
      margin: 0.02
    sparse_quadratic: &sparse_rival
      <<: *sparse
      text: On sparse linear tasks under shift, GMU(3) beats a quadratic layer
      source: Implied by Table 1
      b: {model: Quadratic (norm.)}
      each: []
    sparse_pca:
      <<: *sparse_rival
      text: On sparse linear tasks under shift, GMU(3) beats PCA for each class
      b: {model: PCA per class}
    sparse_unshifted:
      <<: *sparse
      text: On sparse linear tasks with no shift, GMU(3) beats every MLP and ResNet
      where: {metric: accuracy, setting: "*test=same"}
      margin: 0.01
    saturation_shifted: &saturation
      <<: *sparse
      text: Under shift, orders past the true one neither help nor harm
      where: {metric: accuracy, setting: "*N_max=3;test=ood"}
      a: {model: [GMU(4), GMU(5), GMU(6)]}
      b: {model: GMU(3)}
      above: -0.02
      below: 0.02
      margin: null
    saturation_unshifted:
      <<: *saturation
      text: With no shift, orders past the true one neither help nor harm
      where: {metric: accuracy, setting: "*N_max=3;test=same"}

    trees_unshifted: &synthetic
      text: On trees with no shift, a GMU(3)-MLP beats the MLP and both ResNets
      source: Table 10
      study: synthetic
      family: synthetic
      where: {metric: accuracy, dataset: tree, setting: "*train=G;test=G"}
      a: {model: GMU(3)-MLP}
      b: {model: [MLP, "R-[2,1]", "R-[2,2]"]}
      each: [model]
      across: [setting, seed]
      above: 0
      margin: 0.02
    trees_shifted: &trees
      <<: *synthetic
      text: On trees under shift, a GMU(3)-MLP beats the MLP and both ResNets (fitted reading)
      caveat: The shift has one coefficient for each sample. That reading was chosen with the published values in view.
      where: {metric: accuracy, dataset: tree, setting: ["*train=G;test=GM1", "*train=G;test=GM2"]}
      across: [seed]
    trees_shifted_printed:
      <<: *trees
      text: On trees under shift, a GMU(3)-MLP beats the MLP and both ResNets (as printed)
      caveat: The shift has one coefficient for each edge, which left every network near chance in the pilot.
      where: {metric: accuracy, dataset: tree, setting: "*train=G;test=GM*;alpha=per_edge"}
    trees_quadratic: &rival
      <<: *synthetic
      text: On trees with no shift, a GMU(3)-MLP beats a quadratic layer
      source: Implied by Table 10
      b: {model: Quadratic}
      each: []
    trees_pca:
      <<: *rival
      text: On trees with no shift, a GMU(3)-MLP beats PCA for each class
      b: {model: PCA per class}
    sparse_neural: &scaling
      <<: *synthetic
      text: On sparse neural tasks under shift, a GMU(3)-MLP beats every MLP and ResNet
      source: Figure 5
      where: {metric: accuracy, dataset: sparse_neural}
      b: {model: [MLP, "R-[1,1]", "R-[2,1]", "R-[2,2]"]}
    polynomial: &polynomial
      <<: *rival
      text: On quadratic and cubic boundaries, a GMU(3)-MLP beats an MLP
      source: Table 11
      where: {metric: accuracy, dataset: polynomial, setting: [setup=2, setup=3]}
      b: {model: MLP}
      margin: 0.01
    polynomial_quadratic:
      <<: *polynomial
      text: On quadratic and cubic boundaries, a GMU(3)-MLP beats a quadratic layer
      source: Implied by Table 11
      b: {model: Quadratic}
    polynomial_scaling:
      <<: *scaling
      text: On cubic boundaries, averaged over sizes and widths, a GMU(3)-MLP beats every MLP and ResNet
      source: Figure 6
      where: {metric: accuracy, dataset: polynomial_scaling}
      margin: 0.01
    gaussian: &gaussian
      <<: *synthetic
      text: On Gaussian classes, a μ-RBF network beats linear models, MLPs and ResNets (as printed)
      source: Table 12
      caveat: With one shared covariance, as the paper describes, the best classifier is linear.
      where: {metric: accuracy, dataset: gaussian}
      without: {setting: "*fitted"}
      a: {model: GMU(0)-MLP}
      b: {model: [Linear, MLP, "R-[1,1]", "R-[2,1]", "R-[2,2]"]}
    gaussian_fitted:
      <<:
        - &fitted
          caveat: Each class has its own covariance, and σ_μ is a variance. That reading was fitted to Table 12.
          where: {metric: accuracy, dataset: gaussian, setting: "*fitted"}
          without: {}
        - *gaussian
      text: On Gaussian classes, a μ-RBF network beats linear models, MLPs and ResNets (fitted reading)
    gaussian_converged: &converged
      <<: *gaussian
      text: On Gaussian classes, a μ-RBF network beats a linear model that is trained to convergence (as printed)
      source: Implied by Table 12
      b: {model: Linear (converged)}
      each: []
    gaussian_converged_fitted:
      <<: [*fitted, *converged]
      text: On Gaussian classes, a μ-RBF network beats a linear model that is trained to convergence (fitted reading)
    gaussian_scaling: &gaussian_scaling
      <<: *scaling
      text: On Gaussian classes, averaged over sizes and widths, a GMU(3)-MLP beats every MLP and ResNet (as printed)
      source: Figure 7
      where: {metric: accuracy, dataset: gaussian_scaling}
      without: {setting: "*fitted"}
    gaussian_scaling_fitted:
      <<: [*fitted, *gaussian_scaling]
      text: On Gaussian classes, averaged over sizes and widths, a GMU(3)-MLP beats every MLP and ResNet (fitted reading)
      where: {metric: accuracy, dataset: gaussian_scaling, setting: "*fitted"}
    subspace_distance: &lone_unit
      <<: *synthetic
      text: One GMU learns a threshold on subspace distance better than wide networks do
      source: Figure 4
      where: {metric: accuracy, dataset: subspace_distance}
      a: {model: GMU-3}
      b: {model: [Perceptron, mu-RBF-512, MLP-256, MLP-512]}
      across: [seed]
    fourier: &fourier
      <<: *lone_unit
      text: From 50 examples, one GMU tells Fourier series from noise better than wide networks do
      where: {metric: accuracy, dataset: fourier, train_size: 50}
      a: {model: GMU-5D}
    fourier_perfect:
      <<: *fourier
      text: From 50 examples, one GMU of degree 4 or 5 tells Fourier series from noise almost without error
      a: {model: [GMU-4D, GMU-5D]}
      b: null
      # The paper says 100%.
      above: 0.99
      margin: null

    tabular: &tabular
      text: On tables, GMU-S beats the ResNet
      source: Table 3
      study: tabular
      family: tabular
      where: {metric: balanced_accuracy}
      a: {model: gmu_s}
      b: {model: tabular_resnet}
      across: [dataset]
      test: wilcoxon
      above: 0
    tabular_xgboost:
      <<: *tabular
      text: On tables, GMU-S is competitive with XGBoost
      source: Table 13
      caveat: Our XGBoost is not tuned, and the paper's is.
      b: {model: xgboost}
      above: -0.02
    tabular_as_coded: &as_coded
      <<: *tabular
      text: On tables, GMU-S beats the ResNet of the authors' code, which has no dropout
      study: dropout
      family: dropout
      b: {model: tabular_resnet_no_dropout}
      margin: 0.01
    tabular_equal_dropout:
      <<: *as_coded
      text: On tables and with fresh seeds, GMU-S beats the ResNet when both have dropout
      source: Implied by Table 3
      b: {model: tabular_resnet}
    dropout_helps:
      <<: *as_coded
      text: On tables, dropout makes the ResNet more accurate, and so explains some of GMU-S's lead
      source: Ours
      a: {model: tabular_resnet}
      # Half of GMU-S's lead in the study `tabular`.
      margin: 0.004
    matched_resnet: &matched
      <<: *tabular
      text: On tables, GMU-S beats a ResNet with the same size, budget and epoch rule
      source: Implied by Table 3
      study: rivals
      family: rivals
      margin: 0.01
    matched_resnet_powers:
      <<: *matched
      text: On tables, GMU-D beats a ResNet with the same size, budget and epoch rule
      source: Implied by Table 13
      a: {model: gmu_d}
    # "Competitive" is read as less than 0.02 behind.
    tuned_xgboost: &tuned
      <<: *matched
      text: On tables, GMU-S is competitive with tuned XGBoost
      source: Table 13
      caveat: Every model has the same CPU time, and a short one favours fast models.
      b: {model: xgboost}
      above: -0.02
      margin: null
    tuned_tabnet: {<<: *tuned, text: "On tables, GMU-S is competitive with tuned TabNet", b: {model: tabnet}}
    autogluon: {<<: *tuned, text: "On tables, GMU-S is competitive with AutoGluon", b: {model: autogluon}}
    tuned_catboost: &later
      <<: *tuned
      text: On tables, GMU-S is competitive with tuned CatBoost
      source: Implied by Table 13
      b: {model: catboost}
    tuned_tabm: {<<: *later, text: "On tables, GMU-S is competitive with tuned TabM", b: {model: tabm}}

    clean_mnist: &mnist
      text: A GMU first layer is more accurate on clean MNIST
      source: Table 4
      study: vision
      family: vision
      datasets: [mnist, mnist_5k]
      where: {metric: accuracy, setting: clean}
      a: {model: gmu_cnn}
      b: {model: cnn}
      above: 0
      # These networks get only about one digit in a hundred wrong.
      margin: 0.002
    clean_fashion_mnist: &fashion
      <<: *mnist
      text: A GMU first layer is more accurate on clean Fashion-MNIST
      datasets: [fashion_mnist]
      margin: 0.01
    clean_cifar10: &cifar
      <<: *mnist
      text: A GMU first layer is more accurate on clean CIFAR-10
      datasets: [cifar10, cifar10_sample]
      a: {model: gmu3_vgg16}
      b: {model: vgg16}
      margin: 0.01
    clean_smallnorb: &norb
      <<: *mnist
      text: A GMU first layer is more accurate on clean smallNORB
      datasets: [smallnorb]
      a: {model: gmu3_norb_cnn}
      b: {model: norb_cnn}
      margin: 0.01
    clean_svhn: &svhn
      text: A GMU first layer is more accurate on SVHN
      source: Table 2
      study: transfer
      datasets: [svhn]
      where: {metric: accuracy, setting: train=svhn}
      a: {model: gmu_resnet18}
      b: {model: resnet18}
      above: 0

    corrupted_mnist:
      <<: [&corrupted {where: {metric: accuracy}, without: {setting: [clean, identity]}, margin: 0.03}, *mnist]
      text: A GMU first layer is more accurate on corrupted MNIST
    corrupted_fashion_mnist:
      <<: [*corrupted, *fashion]
      text: A GMU first layer is more accurate on corrupted Fashion-MNIST
    corrupted_cifar10:
      <<: [*corrupted, *cifar]
      text: A GMU first layer is more accurate on corrupted CIFAR-10
      margin: 0.02
    corrupted_smallnorb:
      <<: [*corrupted, *norb]
      text: A GMU first layer is more accurate on cluttered NORB

    adapted_mnist:
      <<: [&adapted {source: Table 8, where: {metric: accuracy_tta}}, *corrupted, *mnist]
      text: The GMU keeps its lead on corrupted MNIST when both networks adapt
    adapted_fashion_mnist:
      <<: [*adapted, *corrupted, *fashion]
      text: The GMU keeps its lead on corrupted Fashion-MNIST when both networks adapt
    adapted_cifar10:
      <<: [*adapted, *corrupted, *cifar]
      text: The GMU keeps its lead on corrupted CIFAR-10 when both networks adapt
      margin: 0.02

    # The paper credits the unit with the robustness. If so, it beats a convolution on the same normalised patches.
    control_mnist:
      <<: [&control {source: Implied by Table 4, b: {model: normalized_cnn}}, *corrupted, *mnist]
      text: The GMU beats the normalised control on corrupted MNIST
    control_fashion_mnist:
      <<: [*control, *corrupted, *fashion]
      text: The GMU beats the normalised control on corrupted Fashion-MNIST
    control_cifar10:
      <<: [*control, *corrupted, *cifar]
      text: The GMU beats the normalised control on corrupted CIFAR-10
      b: {model: normalized_vgg16}
      margin: 0.02

    any_scale_mnist: &any_scale
      <<: [*corrupted, *mnist]
      text: At every width and training length tried, a GMU first layer is more accurate on corrupted MNIST
      source: Implied by Table 4
      study: vision_scale
      family: vision_scale
      each: [width, epochs]
    any_scale_fashion_mnist:
      <<: *any_scale
      text: At every width and training length tried, a GMU first layer is more accurate on corrupted Fashion-MNIST
      datasets: [fashion_mnist]
    any_scale_cifar10:
      <<: *any_scale
      text: At every width and training length tried, a GMU first layer is more accurate on corrupted CIFAR-10
      datasets: [cifar10]
      a: {model: gmu3_vgg16}
      b: {model: vgg16}

    transfer_to_mnist:
      <<: *svhn
      text: A GMU network transfers better from SVHN to MNIST
      datasets: [mnist]
    transfer_to_svhn:
      <<: *svhn
      text: A GMU network transfers better from MNIST to SVHN
      where: {metric: accuracy, setting: train=mnist}
      a: {model: gmu_cnn}
      b: {model: cnn}

    variation: &variation
      text: Subspace distances (k = 8) have a higher coefficient of variation than Euclidean ones
      source: Figure 3
      study: theory
      family: theory
      where: {metric: variation, dataset: full_rank}
      a: {order: 8}
      b: {order: 0}
      effect: ratio
      each: [d]
      above: 1
    variation_low_dimension:
      <<: *variation
      text: On low-dimensional data, the coefficient of variation is the same in 50 dimensions as in 10
      where: {metric: variation, dataset: low_dimension, order: 8}
      a: {d: 50}
      b: {d: 10}
      each: []
      above: 0.95
      below: 1.05
    variation_euclidean:
      <<: *variation
      text: The Euclidean distance's coefficient of variation falls from 10 dimensions to 12
      source: Theorem 4
      where: {metric: variation, dataset: full_rank, order: 0}
      a: {d: 12}
      b: {d: 10}
      each: []
      above: null
      below: 1
    # A divergence that tends to zero falls about tenfold with ten times the data, and one that levels off does not.
    posterior: &posterior
      text: A GMU layer recovers the posterior of a latent linear model (ten times the data halves its KL divergence)
      source: Proposition 2
      study: theory
      family: theory
      where: {metric: kl_divergence, model: GMU layer, dataset: cl_scm, setting: exact}
      a: {train_size: 100000}
      b: {train_size: 10000}
      effect: ratio
      below: 0.5
    posterior_perceptron:
      <<: *posterior
      text: A perceptron layer recovers the posterior of independent exponential inputs (by the same test)
      source: Proposition 1
      where: {metric: kl_divergence, model: Perceptron layer, dataset: eci}
    posterior_map:
      <<: *posterior
      text: A GMU layer recovers the proof's MAP posterior, if labels are redrawn from it (by the same test)
      caveat: This is true by construction, and shows that the test can be passed.
      check: true
      where: {metric: kl_divergence, model: GMU layer, dataset: cl_scm_map_labels}
    parameters: &parameters
      text: A GMU first layer adds under 1% to the parameters of each network in Table 16 (per cent)
      source: Table 16
      study: cost
      a: {metric: params_change_percent}
      without: {setting: "*as trained"}
      each: [dataset, model]
      test: exact
      below: 1
    parameters_as_trained:
      <<: *parameters
      text: A GMU first layer adds under 1% to the smallNORB network of the authors' code (per cent)
      source: Implied by Table 16
      caveat: The paper makes this claim only for VGG and the ResNets.
      check: true
      where: {setting: "*as trained"}
      without: {}

separability:
  title: The separability paper
  questions:
    - text: Does a narrow random layer make subspaces linearly separable?
      place: 6
      figure: separability_figure1
      claims:
        polynomial_width_projection: at a width that grows slowly with their rank (as its power {effect})
        ambient_growth: with no more units when the space around them has four times the dimension
        all_activations: with each of five activations
    - text: Does the separability paper's proof hold as well?
      place: 7
      figure: separability_proof
      claims:
        theorem_bound: for random subspaces
        isotropy: at Lemma B.3, when the angles between the subspaces differ
        theorem_at_angles: for its classifier, when one angle is very small
  claims:
    ambient_dimension:
      text: The separating width is the same in 40 dimensions as in 20
      caveat: The effect is how far the width falls, in steps of 3 units.
      source: Figure 1
      study: separability
      family: theory
      where: {experiment: phase, metric: separable_widths, rank: 10}
      a: {dimension: 40}
      b: {dimension: 20}
      resolution: 1
      # Six units, or about a tenth of the width.
      above: -2
      below: 2
    ambient_growth:
      text: The separating width does not grow from 40 dimensions to 160
      source: Theorem 3.1
      study: separability
      family: theory
      where: {experiment: by_dimension, metric: threshold, model: exact}
      a: {dimension: 160}
      b: {dimension: 40}
      effect: ratio
      below: 1.1
    polynomial_width: &exponent
      text: The separating width grows no faster than the cube of the rank r (fitted exponent)
      source: Figure 1
      caveat: This also follows from counting, since r(r+1) units always suffice.
      check: true
      study: separability
      family: theory
      a: {metric: exponent, model: exact}
      below: 3
    polynomial_width_projection:
      <<: *exponent
      text: The proof's own classifier needs a width that grows no faster than r³ (fitted exponent)
      source: Theorem 3.1
      caveat: ""
      check: false
      a: {metric: exponent, model: projection}
    theorem_bound:
      text: On random subspaces of every rank, the proof's classifier separates below the bound, as reconstructed
      source: Theorem 3.1
      study: separability
      family: theory
      where: {experiment: by_rank, metric: threshold}
      a: {model: projection}
      b: {model: theorem}
      effect: ratio
      each: [rank]
      below: 1
    theorem_at_angles:
      text: At any angles, the proof's classifier succeeds in 95% of trials at the bound's width, as reconstructed
      source: Theorem 3.1
      caveat: The theorem only says that some hyperplane exists, which is true.
      study: separability
      family: theory
      a: {experiment: angles, metric: succeeds}
      each: [setting]
      resolution: 1
      above: 0.95
    corollary:
      text: With 2 to 5 subspaces, the proof's classifier separates each from the rest below the bound, as reconstructed
      source: Corollary 3.2
      study: separability
      family: theory
      where: {experiment: classes}
      a: {metric: projection}
      b: {metric: bound}
      effect: ratio
      each: [setting]
      below: 1
    bernstein_condition: &bernstein
      text: The moments obey Bernstein's condition, as reconstructed (sampled over allowed)
      source: Lemma B.6
      study: separability
      family: theory
      a: {experiment: angles, metric: moment_ratio}
      each: [setting]
      below: 1
    bernstein_tail:
      <<: *bernstein
      text: Their sums obey Bernstein's inequality, as reconstructed (sampled over allowed)
      source: Lemma B.5
      a: {experiment: angles, metric: tail_ratio}
    unequal_ranks:
      text: Subspaces of unequal ranks separate at a smaller width than two of the larger rank
      source: Implied by Theorem 3.1
      caveat: This is true by construction, since the smaller subspace lies within a larger one.
      check: true
      study: separability
      where: {experiment: ranks, metric: exact}
      a: {setting: [1 and 8, 2 and 8, 4 and 8]}
      b: {setting: 8 and 8}
      effect: ratio
      each: [setting]
      below: 1
    isotropy:
      text: The conditional second moment, as reconstructed, is isotropic (spread of its eigenvalues)
      source: Lemma B.3
      study: separability
      family: theory
      where: {experiment: lemmas}
      a: {metric: largest}
      b: {metric: smallest}
      each: [setting]
      test: exact
      above: -0.01
      below: 0.01
    all_activations:
      text: All five activations make the classes separable at width 256 (training accuracy)
      source: Figure 7
      study: separability_probes
      family: probes
      a: {experiment: figure7, metric: train_accuracy, width: 256}
      each: [model]
      above: 0.99
    quadratic_narrower: &widths
      text: The quadratic activation needs a smaller width than each of the other four
      source: Figure 7
      study: separability_probes
      family: probes
      where: {experiment: figure7, metric: train_accuracy}
      reach: 0.999
      a: {model: quadratic}
      b: {model: [relu, leaky_relu, elu, gelu]}
      effect: ratio
      each: [model]
      # Bisection leaves a width up to a sixteenth too large.
      resolution: 0.06
      below: 1
    relu_similar:
      <<: *widths
      text: At every rank and number of classes, ReLU needs a width similar to the quadratic's
      caveat: The workstation scale stops at 16 classes, and the paper at 32.
      source: Figure 5
      where: {experiment: figure5, metric: train_accuracy}
      a: {model: relu}
      b: {model: quadratic}
      each: [rank, classes]
      above: 0.333
      below: 3
    through_training:
      text: First-layer features are separable at every epoch of training (training accuracy)
      source: Figure 6
      study: separability_probes
      family: probes
      a: {experiment: figure6, metric: train_accuracy, layer: 1}
      each: [model, epoch]
      above: 0.99
    low_rank_mnist: &low_rank
      text: Every MNIST class has 95% of its norm in under 78 singular values
      source: Figure 2
      study: separability_spectra
      datasets: [mnist, mnist_5k]
      a: {metric: singular_values, percent: 95}
      each: [label]
      test: exact
      # A tenth of MNIST's dimension.
      below: 78
    low_rank_fashion_mnist:
      <<: *low_rank
      text: Every Fashion-MNIST class has 95% of its norm in under 78 singular values
      datasets: [fashion_mnist]
    low_rank_cifar10:
      <<: *low_rank
      text: Every CIFAR-10 class has 95% of its norm in under 78 singular values
      datasets: [cifar10, cifar10_sample]
    low_rank_centred:
      text: With its mean image subtracted, every class still has 95% of its norm in under 78 singular values
      source: Implied by Figure 2
      study: separability_spectra
      a: {metric: centred_singular_values, percent: 95}
      each: [dataset, label]
      test: exact
      below: 78
    low_rank_of_classes:
      text: Every class needs fewer singular values than as many images of mixed classes
      source: Implied by Figure 2
      study: separability_spectra
      where: {percent: 95}
      a: {metric: singular_values}
      b: {metric: mixed_singular_values, label: -1}
      effect: ratio
      each: [dataset, label]
      test: exact
      below: 1
    mcr2:
      text: 256 random features of CIFAR-10's MCR² representations are almost separable (training accuracy)
      source: Figure 8a
      caveat: >-
        This tests the paper only if the encoder's classes are nearly orthogonal subspaces. Figure 8's caption says
        whether they are, and the recorded encoder's are not.
      study: separability_images
      family: probes_on_images
      # An encoder that is trained on the sample gives no union of subspaces, which is the claim's premise.
      datasets: [cifar10]
      a: {experiment: mcr2, metric: train_accuracy, width: 256}
      each: [model]
      # The paper's lowest curve reads 93% here, to within a point.
      above: 0.92
    raw_images:
      text: 4,096 random features of raw images are almost separable (training accuracy)
      source: Figure 8b
      caveat: With this many features for each point, a probe also separates random labels.
      study: separability_images
      family: probes_on_images
      a: {experiment: raw, metric: train_accuracy, width: 4096}
      each: [dataset, model]
      above: 0.97

# The margin of 0.03 is a tenth of the control's gain over the convolution in the study `vision`.
front_ends:
  title: Why the robustness comes
  questions:
    - text: Can an ordinary convolution be as robust as the GMU on corrupted digits?
      place: 2
      figure: front_ends_mechanism
      claims:
        control_matches_gmu: as "the control", which gets the GMU's normalised patches and faint noise ({effect})
        augmentation_matches: after training with noise and random contrast ({effect} against that control)
  claims:
    dither_on_blank: &front_end
      text: On a blank background, dither makes the control more robust
      source: Ours
      study: front_ends
      where: {metric: accuracy, dataset: mnist}
      without: {setting: [clean]}
      a: {model: control}
      b: {model: control_no_dither}
      above: 0
    dither_on_texture:
      <<: *front_end
      text: On a textured background, the same dither makes no difference
      where: {metric: accuracy, dataset: mnist_textured}
      above: -0.03
      below: 0.03
    dither_in_gmu:
      <<: *front_end
      text: On a blank background, dither makes the GMU more robust
      a: {model: gmu}
      b: {model: gmu_no_dither}
    normalisation_alone:
      <<: *front_end
      text: With no dither, the control is still more robust than the convolution
      a: {model: control_no_dither}
      b: {model: convolution}
    control_on_texture:
      <<: *front_end
      text: On a textured background, the control is still more robust than the convolution
      where: {metric: accuracy, dataset: mnist_textured}
      b: {model: convolution}
    control_matches_gmu:
      <<: *front_end
      text: The control is about as robust as the GMU, or more
      b: {model: gmu}
      above: -0.03
    dither_strength: &alike
      <<: *front_end
      text: A hundred times the dither makes no difference
      a: {model: control_dither_0.01}
      b: {model: control}
      above: -0.03
      below: 0.03
    dither_for_each_pixel:
      <<: *alike
      text: Drawing the dither for each pixel, not each patch, makes no difference
      a: {model: control_pixel_dither}
    augmentation_matches:
      <<: *front_end
      text: A convolution trained with noise and random contrast is about as robust as the control, or more
      caveat: That augmentation resembles several of the test corruptions, which the control never sees.
      a: {model: noise_and_contrast}
      b: {model: control}
      above: -0.03
    control_beats_filters:
      <<: *front_end
      text: The control is more robust than local contrast normalisation, a centre-surround filter or a low-pass filter
      b: {model: [local_contrast, centre_surround, low_pass]}
      each: [model]
    control_beats_augmentation:
      <<: *front_end
      text: The control is more robust than a convolution trained with noise alone, or with AugMix
      caveat: AugMix is used without its consistency loss, and for as many epochs as the others.
      b: {model: [noise, augmix]}
      each: [model]

# The layer's design was fixed before any of these corruptions, or any test image, was scored.
robust_layer:
  title: A better first layer
  questions:
    - text: Is gmulab's own first layer, GainControlConv2d, the more robust choice for photographs?
      place: 3
      figure: robust_layer_summary
      claims:
        gain_over_convolution: against a convolution on CIFAR-10 ({effect})
        gain_over_gmu: against the GMU on CIFAR-10 ({effect})
        gain_with_augmix: on top of AugMix ({effect})
  claims:
    gain_over_convolution: &gain
      text: Gain control is more accurate than a convolution on corrupted CIFAR-10
      source: Ours
      study: robust_layer
      datasets: [cifar10]
      where: {metric: accuracy}
      without: {setting: [clean]}
      a: {model: gain_control}
      b: {model: convolution}
      above: 0
    gain_target:
      <<: *gain
      text: Gain control gains over 6 points on corrupted CIFAR-10
      above: 0.06
    gain_clean:
      <<: *gain
      text: Gain control loses under 2 points on clean CIFAR-10
      where: {metric: accuracy, setting: clean}
      without: {}
      above: -0.02
    gain_over_gmu:
      <<: *gain
      text: Gain control is more accurate than the GMU on corrupted CIFAR-10
      b: {model: gmu}
    gain_with_augmix:
      <<: *gain
      text: Gain control still helps on corrupted CIFAR-10 when both networks are trained with AugMix
      caveat: AugMix is used without its consistency loss, and for as many epochs as the others.
      a: {model: gain_control_augmix}
      b: {model: convolution_augmix}
    gain_mnist: &gain_mnist
      <<: *gain
      text: Gain control is more accurate than a convolution on corrupted MNIST
      datasets: [mnist]
    gain_fashion_mnist: &gain_fashion
      <<: *gain
      text: Gain control is more accurate than a convolution on corrupted Fashion-MNIST
      datasets: [fashion_mnist]
    gain_over_gmu_mnist:
      <<: *gain_mnist
      text: Gain control is more accurate than the GMU on corrupted MNIST
      b: {model: gmu}
    gain_over_gmu_fashion_mnist:
      <<: *gain_fashion
      text: Gain control is more accurate than the GMU on corrupted Fashion-MNIST
      b: {model: gmu}
