# What the two papers claim, and the test that decides each claim. docs/verdicts.md describes each key.
gmu:
  title: The GMU paper
  full_title: Learning Structured Dependencies Using Generative Computational Units
  origin: paper
  untested: No claim tests its timings, or its GMU(8) on CIFAR-10.
  finding: vision_published
  questions:
    - text: A GMU first layer makes an image network more accurate
      place: 1
      figure: vision_summary
      claims:
        corrupted_mnist: on corrupted MNIST ({effect}; wins {wins} corruptions)
        corrupted_fashion_mnist: on corrupted Fashion-MNIST ({effect}; wins {wins})
        corrupted_cifar10: on corrupted CIFAR-10 ({effect})
        adapted_mnist: on corrupted MNIST, if both networks adapt ({effect})
        adapted_fashion_mnist: on corrupted Fashion-MNIST, if both networks adapt ({effect}; wins {wins})
        adapted_cifar10: on corrupted CIFAR-10, if both networks adapt ({effect})
        clean_mnist: on clean MNIST ({effect})
        clean_fashion_mnist: on clean Fashion-MNIST ({effect})
        clean_cifar10: on clean CIFAR-10 ({effect})
        corrupted_smallnorb: on NORB
        clean_svhn: on SVHN, and in transfer to and from it
    - text: On tables, a GMU network beats a ResNet
      place: 5
      figure: tabular_differences
      claims:
        tabular: by the paper's protocol, on our first seeds ({effect}; wins {wins} tables)
        tabular_as_coded: if the ResNet has no dropout, as in the authors' code ({effect}; wins {wins} tables)
        tabular_equal_dropout: on fresh seeds, when both have dropout ({effect}; wins {wins} tables)
        matched_resnet: when both have the same size, tuning and choice of epoch ({effect})
    - text: On tables, a GMU network is less than 0.02 behind its rivals
      place: 6
      claims:
        tuned_xgboost: against briefly tuned XGBoost ({effect})
        autogluon: against AutoGluon ({effect})
        tuned_tabnet: against TabNet ({effect}; {beside})
        tabular_xgboost: against untuned XGBoost ({effect})
        tuned_catboost: against briefly tuned CatBoost ({effect})
        tuned_tabm: against TabM ({effect}; {beside})
    - text: GMUs beat ordinary networks on synthetic tasks
      place: 7
      figure: sparse_linear_summary
      claims:
        sparse_shifted: with a few linear causes that shift ({effect})
        sparse_unshifted: with linear causes that do not shift ({effect})
        trees_unshifted: on trees ({effect})
        trees_shifted: on shifted trees, as we fitted them ({effect})
        trees_shifted_printed: on shifted trees, as printed ({effect})
        sparse_neural: with a few nonlinear causes ({effect})
        fourier: on Fourier series, from 50 examples ({effect})
        polynomial: on quadratic and cubic boundaries ({effect})
        polynomial_scaling: on cubic boundaries, over many sizes ({effect})
        gaussian: on Gaussian classes, as printed ({effect})
        gaussian_fitted: on Gaussian classes, as we fitted them ({effect})
        gaussian_scaling: on Gaussian classes, as printed and over many sizes ({effect})
        gaussian_scaling_fitted: on Gaussian classes, as we fitted them and over many sizes ({effect})
    - text: With as many parameters, GMUs beat ordinary networks
      place: 7
      claims:
        sparse_neural_front: with a few nonlinear causes ({effect})
        polynomial_front: on cubic boundaries ({effect})
        gaussian_front: on Gaussian classes, as printed ({effect})
        gaussian_front_fitted: on Gaussian classes, as we fitted them ({effect})
    - text: One GMU tells Fourier series from noise almost without error
      place: 8
      claims:
        fourier_perfect: from 50 examples (accuracy {effect}, where the paper has 1)
    - text: A GMU layer recovers the posterior of a latent linear model
      place: 9
      claims:
        posterior_map: under the paper's MAP approximation
    - text: On shifted sparse tasks, a GMU beats one PCA for each class
      place: 30
      claims:
        sparse_pca: on average ({effect}; {beside})
    - text: With batch norm after it, a GMU first layer is more accurate on CIFAR-10
      place: 31
      claims:
        corrupted_cifar10_batch_norm: on corrupted images ({effect})
        clean_cifar10_batch_norm: on clean images ({effect})
    - text: Dropout explains part of the GMU's lead on tables
      place: 20
      figure: dropout_differences
      claims:
        dropout_helps: as what it adds to the ResNet ({effect}; wins {wins} tables)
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
      evidence: gmu_table1
      exploratory: &rerun In the project's record, it was run again on the same seeds, with a fairer search for the learning rate.
    sparse_quadratic: &sparse_rival
      <<: *sparse
      text: On sparse linear tasks under shift, GMU(3) beats a quadratic layer
      source: Extends Table 1
      b: {model: Quadratic (norm.)}
      each: []
      origin: ours
    sparse_pca:
      <<: *sparse_rival
      text: On sparse linear tasks under shift, GMU(3) beats PCA for each class
      b: {model: PCA per class}
      also_across: settings
      beside: {text: "{without_best_two} without its two best settings", across: [setting]}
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
      evidence: gmu_table10
    trees_shifted: &trees
      <<: *synthetic
      text: On trees under shift, a GMU(3)-MLP beats the MLP and both ResNets (fitted reading)
      caveat: The shift has one coefficient for each sample.
      where: {metric: accuracy, dataset: tree, setting: ["*train=G;test=GM1", "*train=G;test=GM2"]}
      across: [seed]
      exploratory: This reading of the shift was chosen with the published values in view.
    trees_shifted_printed:
      <<: *trees
      text: On trees under shift, a GMU(3)-MLP beats the MLP and both ResNets (as printed)
      caveat: The shift has one coefficient for each edge, which left every network near chance in the pilot.
      where: {metric: accuracy, dataset: tree, setting: "*train=G;test=GM*;alpha=per_edge"}
      exploratory: ""
    trees_quadratic: &rival
      <<: *synthetic
      text: On trees with no shift, a GMU(3)-MLP beats a quadratic layer
      source: Extends Table 10
      b: {model: Quadratic}
      each: []
      origin: ours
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
      evidence: gmu_figure5
    polynomial: &polynomial
      <<: *rival
      text: On quadratic and cubic boundaries, a GMU(3)-MLP beats an MLP
      source: Table 11
      where: {metric: accuracy, dataset: polynomial, setting: [setup=2, setup=3]}
      b: {model: MLP}
      margin: 0.01
      origin: paper
      evidence: gmu_table11
    polynomial_quadratic:
      <<: *polynomial
      text: On quadratic and cubic boundaries, a GMU(3)-MLP beats a quadratic layer
      source: Extends Table 11
      b: {model: Quadratic}
      origin: ours
    polynomial_scaling:
      <<: *scaling
      text: On cubic boundaries, averaged over sizes and widths, a GMU(3)-MLP beats every MLP and ResNet
      source: Figure 6
      where: {metric: accuracy, dataset: polynomial_scaling}
      margin: 0.01
      evidence: gmu_figure6
    gaussian: &gaussian
      <<: *synthetic
      text: On Gaussian classes, a μ-RBF network beats linear models, MLPs and ResNets (as printed)
      source: Table 12
      caveat: With one shared covariance, as the paper describes, the best classifier is linear.
      where: {metric: accuracy, dataset: gaussian}
      without: {setting: "*fitted"}
      a: {model: GMU(0)-MLP}
      b: {model: [Linear, MLP, "R-[1,1]", "R-[2,1]", "R-[2,2]"]}
      evidence: gmu_table12
    gaussian_fitted:
      <<:
        - &fitted
          caveat: Each class has its own covariance, and σ_μ is a variance.
          exploratory: This reading was fitted to Table 12.
          where: {metric: accuracy, dataset: gaussian, setting: "*fitted"}
          without: {}
        - *gaussian
      text: On Gaussian classes, a μ-RBF network beats linear models, MLPs and ResNets (fitted reading)
    gaussian_converged: &converged
      <<: *gaussian
      text: On Gaussian classes, a μ-RBF network beats a linear model that is trained to convergence (as printed)
      source: Extends Table 12
      b: {model: Linear (converged)}
      each: []
      origin: ours
    gaussian_converged_fitted:
      <<: [*fitted, *converged]
      text: On Gaussian classes, a μ-RBF network beats a linear model that is trained to convergence (fitted reading)
    gaussian_scaling: &gaussian_scaling
      <<: *scaling
      text: On Gaussian classes, averaged over sizes and widths, a GMU(3)-MLP beats every MLP and ResNet (as printed)
      source: Figure 7
      where: {metric: accuracy, dataset: gaussian_scaling}
      without: {setting: "*fitted"}
      evidence: gmu_figure7
    gaussian_scaling_fitted:
      <<: [*fitted, *gaussian_scaling]
      text: On Gaussian classes, averaged over sizes and widths, a GMU(3)-MLP beats every MLP and ResNet (fitted reading)
      where: {metric: accuracy, dataset: gaussian_scaling, setting: "*fitted"}
    sparse_neural_front: &front
      text: On sparse neural tasks under shift, GMU-MLPs have a better Pareto front than MLPs and ResNets
      source: Figure 5
      study: synthetic
      family: synthetic
      caveat: Each side has four networks at each width, and its front takes the best of them on the test rows.
      where: {metric: accuracy, dataset: sparse_neural, train_size: 1000}
      a: {model: GMU(*)-MLP}
      b: {model: [MLP, "R-[*]"]}
      front: true
      across: [setting, seed]
      above: 0
      margin: 0.02
      evidence: gmu_figure5
    polynomial_front:
      <<: *front
      text: On cubic boundaries, GMU-MLPs have a better Pareto front than MLPs and ResNets
      source: Figure 6
      where: {metric: accuracy, dataset: polynomial_scaling, train_size: 1000}
      margin: 0.01
      evidence: gmu_figure6
    gaussian_front: &gaussian_front
      <<: *front
      text: On Gaussian classes, GMU-MLPs have a better Pareto front than MLPs and ResNets (as printed)
      source: Figure 7
      where: {metric: accuracy, dataset: gaussian_scaling, train_size: 1000}
      without: {setting: "*fitted"}
      evidence: gmu_figure7
    gaussian_front_fitted:
      <<: [*fitted, *gaussian_front]
      text: On Gaussian classes, GMU-MLPs have a better Pareto front than MLPs and ResNets (fitted reading)
      where: {metric: accuracy, dataset: gaussian_scaling, setting: "*fitted", train_size: 1000}
    subspace_distance: &lone_unit
      <<: *synthetic
      text: One GMU learns a threshold on subspace distance better than wide networks do
      source: Figure 4
      exploratory: *rerun
      where: {metric: accuracy, dataset: subspace_distance}
      a: {model: GMU-3}
      b: {model: [Perceptron, mu-RBF-512, MLP-256, MLP-512]}
      across: [seed]
      evidence: gmu_figure4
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
      caveat: The study dropout repeats this comparison on fresh seeds. Weigh its verdict too.
      source: Table 3
      study: tabular
      family: tabular
      where: {metric: balanced_accuracy}
      a: {model: gmu_s}
      b: {model: tabular_resnet}
      across: [dataset]
      test: wilcoxon
      above: 0
      evidence: gmu_table3
    tabular_xgboost:
      <<: *tabular
      text: On tables, GMU-S is competitive with untuned XGBoost
      source: Extends Table 13
      origin: ours
      caveat: Our XGBoost is not tuned, and the paper's is.
      b: {model: xgboost}
      above: -0.02
      evidence: gmu_table13
    tabular_as_coded: &as_coded
      <<: *tabular
      text: On tables, GMU-S beats the ResNet of the authors' code, which has no dropout
      study: dropout
      family: dropout
      caveat: ""
      b: {model: tabular_resnet_no_dropout}
      margin: 0.01
      evidence: dropout
    tabular_equal_dropout:
      <<: *as_coded
      text: On tables and with fresh seeds, GMU-S beats the ResNet when both have dropout
      source: Extends Table 3
      b: {model: tabular_resnet}
      origin: ours
    dropout_helps:
      <<: *as_coded
      text: On tables, dropout makes the ResNet more accurate, and so explains some of GMU-S's lead
      source: Ours
      a: {model: tabular_resnet}
      # Half of GMU-S's lead in the study `tabular`.
      margin: 0.004
      origin: ours
    matched_resnet: &matched
      <<: *tabular
      text: On tables, GMU-S beats a ResNet with the same size, budget and epoch rule
      source: Extends Table 3
      study: rivals
      family: rivals
      caveat: ""
      margin: 0.01
      origin: ours
      evidence: rivals
    matched_resnet_powers:
      <<: *matched
      text: On tables, GMU-D beats a ResNet with the same size, budget and epoch rule
      source: Extends Table 13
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
      origin: paper
    tuned_tabnet:
      <<: *tuned
      text: On tables, GMU-S is competitive with TabNet on the same tuning budget
      b: {model: tabnet}
      beside: &trials
        text: its median count of tuning trials was {median}
        where: {metric: trials}
        a: {model: tabnet}
        b: {}
        across: [dataset, seed]
    autogluon: {<<: *tuned, text: "On tables, GMU-S is competitive with AutoGluon", b: {model: autogluon}}
    tuned_catboost: &later
      <<: *tuned
      text: On tables, GMU-S is competitive with tuned CatBoost
      source: Extends Table 13
      b: {model: catboost}
      origin: ours
    tuned_tabm:
      <<: *later
      text: On tables, GMU-S is competitive with TabM on the same tuning budget
      b: {model: tabm}
      beside: {<<: *trials, a: {model: tabm}}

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
      evidence: gmu_table4
    clean_fashion_mnist:
      <<:
        - &fashion
          <<: *mnist
          datasets: [fashion_mnist]
          margin: 0.01
      text: A GMU first layer is more accurate on clean Fashion-MNIST
      caveat: The paper prints no clean score for this dataset, but reports an improvement "in all cases".
    clean_cifar10: &cifar
      <<: *mnist
      text: The authors' GMU network is more accurate on clean CIFAR-10
      datasets: [cifar10, cifar10_sample]
      exploratory: In the record, it was first tested on another GMU network, and moved to this one after its first seed.
      a: {model: gmu3_vgg16_rescaled}
      b: {model: vgg16}
      margin: 0.01
    clean_cifar10_batch_norm: &cifar_batch_norm
      <<: *cifar
      text: With batch norm after it, a GMU first layer is more accurate on clean CIFAR-10
      source: Extends Table 4
      origin: ours
      caveat: This network differs from the baseline in its first unit alone, and is not the authors'.
      exploratory: ""
      a: {model: gmu3_vgg16}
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
      evidence: gmu_table2

    corrupted_mnist:
      <<:
        - &corrupted
          where: {metric: accuracy}
          without: {setting: [clean, identity]}
          margin: 0.03
          also_across: corruptions
        - *mnist
      text: A GMU first layer is more accurate on corrupted MNIST
    corrupted_fashion_mnist:
      <<: [*corrupted, *fashion]
      text: A GMU first layer is more accurate on corrupted Fashion-MNIST
      source: Table 6
      caveat: The paper's own test across corruptions does not find this lead significant (p = 0.087).
    corrupted_cifar10:
      <<: [*corrupted, *cifar]
      text: The authors' GMU network is more accurate on corrupted CIFAR-10
      evidence: vision_published
      margin: 0.02
    corrupted_cifar10_batch_norm:
      <<: [*corrupted, *cifar_batch_norm]
      text: With batch norm after it, a GMU first layer is more accurate on corrupted CIFAR-10
      margin: 0.02
    corrupted_smallnorb:
      <<: [*corrupted, *norb]
      text: A GMU first layer is more accurate on cluttered NORB
      also_across: ""

    adapted_mnist:
      <<: [&adapted {source: Table 8, where: {metric: accuracy_tta}}, *corrupted, *mnist]
      text: The GMU keeps its lead on corrupted MNIST when both networks adapt
      caveat: The paper's own test across corruptions does not find this lead significant (p = 0.064).
      evidence: gmu_table5
    adapted_fashion_mnist:
      <<: [*adapted, *corrupted, *fashion]
      text: The GMU keeps its lead on corrupted Fashion-MNIST when both networks adapt
      evidence: gmu_table6
    adapted_cifar10:
      <<: [*adapted, *corrupted, *cifar]
      text: The authors' GMU network keeps its lead on corrupted CIFAR-10 when both networks adapt
      evidence: gmu_table7
      margin: 0.02
    adapted_cifar10_batch_norm:
      <<: [*adapted, *corrupted, *cifar_batch_norm]
      text: With batch norm after it, a GMU first layer leads on corrupted CIFAR-10 when both networks adapt
      source: Extends Table 8
      evidence: gmu_table7
      margin: 0.02

    # The paper credits the unit with the robustness. If so, it beats a convolution on the same normalised patches.
    control_mnist:
      <<: [&control {source: Extends Table 4, origin: ours, b: {model: normalized_cnn}}, *corrupted, *mnist]
      text: The GMU beats the normalised control on corrupted MNIST
    control_fashion_mnist:
      <<: [*control, *corrupted, *fashion]
      text: The GMU beats the normalised control on corrupted Fashion-MNIST
    control_cifar10:
      <<: [*control, *corrupted, *cifar_batch_norm]
      text: The GMU beats the normalised control on corrupted CIFAR-10
      b: {model: normalized_vgg16}
      margin: 0.02

    any_scale_mnist: &any_scale
      <<: [*corrupted, *mnist]
      text: At every width and training length tried, a GMU first layer is more accurate on corrupted MNIST
      source: Extends Table 4
      study: vision_scale
      family: vision_scale
      each: [width, epochs]
      origin: ours
      evidence: vision_scale
      also_across: ""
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
      caveat: The GMU has batch norm after it, unlike the authors'.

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
      evidence: gmu_figure3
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
      text: A GMU layer recovers the exact posterior of a latent linear model (ten times the data halves its KL divergence)
      source: Extends Proposition 2
      origin: ours
      evidence: gmu_propositions
      caveat: The paper claims this only under a MAP approximation.
      study: theory
      family: theory
      where: {metric: kl_divergence, model: GMU layer, dataset: cl_scm, setting: exact}
      a: {train_size: 100000}
      b: {train_size: 10000}
      effect: ratio
      below: 0.5
    posterior_perceptron:
      <<: *posterior
      text: A perceptron layer recovers the posterior of independent exponential inputs (ten times the data halves its KL divergence)
      source: Proposition 1
      where: {metric: kl_divergence, model: Perceptron layer, dataset: eci}
      origin: paper
      caveat: ""
    posterior_map:
      <<: *posterior
      text: Under the MAP approximation, a GMU layer recovers the posterior of a latent linear model (ten times the data halves its KL divergence)
      source: Proposition 2
      origin: paper
      caveat: The labels are drawn from the MAP posterior, which makes the approximation exact.
      exploratory: It was declared as a check, and counted as the paper's claim after its result was known.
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
      evidence: gmu_table16
      exploratory: &demo_in_view It was declared with the demo's results in view.
    parameters_as_trained:
      <<: *parameters
      text: A GMU first layer adds under 1% to the smallNORB network of the authors' code (per cent)
      source: Extends Table 16
      caveat: The paper makes this claim only for VGG and the ResNets.
      check: true
      where: {setting: "*as trained"}
      without: {}
      origin: ours
      exploratory: It was declared as a claim, and made a check after it failed.

separability:
  title: The separability paper
  full_title: Linearly Separable Features in Shallow Nonlinear Networks
  origin: paper
  untested: >-
    Our copy of the paper lacks its formulas, so the bounds and lemmas are as we reconstruct them. The theorem's
    conclusion survives the faults in its proof, since r(r+1) units always separate two subspaces of rank r.
  questions:
    - text: A narrow random layer makes subspaces linearly separable
      place: 1
      figure: separability_figure1
      claims:
        polynomial_width: at a width that grows slowly with their rank (as its power {effect})
        ambient_growth: with no more units when the space has four times the dimension
        all_activations: with each of five activations
    - text: The separating width is the same in every dimension
      place: 2
      claims:
        ambient_dimension: from 20 dimensions to 40 (the width falls by {effect}, counted in steps of 3 units)
    - text: Its proof checks out, as reconstructed
      place: 3
      figure: separability_proof
      claims:
        theorem_bound: at its bound on the width, for random subspaces
        polynomial_width_projection: at how its classifier's width grows (as the rank's power {effect})
        isotropy: at Lemma B.3, when the angles between the subspaces differ
        eigenvalue_bound: at Lemma B.4, which rests on B.3
        theorem_at_angles: at its classifier, when one angle is very small
    - text: Random features separate real images
      place: 4
      claims:
        raw_images: from raw pixels, with 4,096 features (training accuracy {effect})
        mcr2: from an MCR² encoder, with 256 features (training accuracy {effect})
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
      evidence: separability_figure1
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
      evidence: separability_figure1
    polynomial_width: &exponent
      text: The separating width grows no faster than the cube of the rank r (fitted exponent)
      source: Figure 1
      caveat: This also follows from counting, since r(r+1) units always suffice.
      check: true
      study: separability
      family: theory
      a: {metric: exponent, model: exact}
      below: 3
      evidence: separability_figure1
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
      evidence: separability_figure1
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
      evidence: separability_guarantees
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
      evidence: separability_guarantees
    bernstein_condition: &bernstein
      text: The moments obey Bernstein's condition, as reconstructed (sampled over allowed)
      source: Lemma B.6
      study: separability
      family: theory
      a: {experiment: angles, metric: moment_ratio}
      each: [setting]
      below: 1
      evidence: separability_guarantees
    bernstein_tail:
      <<: *bernstein
      text: Their sums obey Bernstein's inequality, as reconstructed (sampled over allowed)
      source: Lemma B.5
      a: {experiment: angles, metric: tail_ratio}
    unequal_ranks:
      text: Subspaces of unequal ranks separate at a smaller width than two of the larger rank
      source: Extends Theorem 3.1
      caveat: This is true by construction, since the smaller subspace lies within a larger one.
      check: true
      study: separability
      where: {experiment: ranks, metric: exact}
      a: {setting: [1 and 8, 2 and 8, 4 and 8]}
      b: {setting: 8 and 8}
      effect: ratio
      each: [setting]
      below: 1
      evidence: separability_guarantees
      origin: ours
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
      evidence: separability_lemmas
    eigenvalue_bound:
      text: The eigenvalues of the conditional second moment, as reconstructed, are at most 1 + γ2 (the largest, less that bound)
      source: Lemma B.4
      evidence: separability_lemmas
      exploratory: It was added when its result was known. Its values are exact, so no seed could change them.
      study: separability
      family: theory
      where: {experiment: lemmas}
      a: {metric: largest}
      b: {metric: gamma2}
      each: [setting]
      test: exact
      below: 0.01
    all_activations:
      text: All five activations make the classes separable at width 256 (training accuracy)
      source: Figure 7
      study: separability_probes
      family: probes
      a: {experiment: figure7, metric: train_accuracy, width: 256}
      each: [model]
      above: 0.99
      evidence: separability_figure7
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
      evidence: separability_figure7
    relu_similar:
      <<: *widths
      text: At each rank and number of classes that was tried, ReLU needs a width similar to the quadratic's
      caveat: The workstation scale stops at 16 classes, and the paper at 32.
      source: Figure 5
      where: {experiment: figure5, metric: train_accuracy}
      a: {model: relu}
      b: {model: quadratic}
      each: [rank, classes]
      above: 0.333
      below: 3
      evidence: separability_figure5
    through_training:
      text: First-layer features are separable at every epoch of training (training accuracy)
      source: Figure 6
      study: separability_probes
      family: probes
      a: {experiment: figure6, metric: train_accuracy, layer: 1}
      each: [model, epoch]
      above: 0.99
      evidence: separability_figure6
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
      evidence: separability_figure2
      exploratory: *demo_in_view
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
      source: Extends Figure 2
      study: separability_spectra
      a: {metric: centred_singular_values, percent: 95}
      each: [dataset, label]
      test: exact
      below: 78
      origin: ours
      evidence: separability_rank_controls
      exploratory: It was added when its result was known.
    low_rank_of_classes:
      text: Every class needs fewer singular values than as many images of mixed classes
      source: Extends Figure 2
      study: separability_spectra
      where: {percent: 95}
      a: {metric: singular_values}
      b: {metric: mixed_singular_values, label: -1}
      effect: ratio
      each: [dataset, label]
      test: exact
      below: 1
      origin: ours
      evidence: separability_rank_controls
      exploratory: It was added when its result was known.
    mcr2:
      text: 256 random features of CIFAR-10's MCR² representations are almost separable (training accuracy)
      source: Figure 8a
      study: separability_images
      family: probes_on_images
      # An encoder that is trained on the sample gives no union of subspaces, which is the claim's premise.
      datasets: [cifar10]
      a: {experiment: mcr2, metric: train_accuracy, width: 256}
      each: [model]
      # The paper's lowest curve reads 93% here, to within a point.
      above: 0.92
      evidence: separability_figure8
      # The paper takes the encoder's classes to be nearly orthogonal subspaces.
      premises:
        - text: the share of each class's squared norm that its subspace holds
          where: {experiment: geometry, split: train, model: mcr2, metric: captured}
          at_least: 0.9
        - text: the mean angle between the classes' subspaces, in degrees,
          where: {experiment: geometry, split: train, model: mcr2, metric: mean_angle}
          at_least: 70
    raw_images:
      text: 4,096 random features of raw images are almost separable (training accuracy)
      source: Figure 8b
      caveat: With this many features for each point, a probe also separates random labels.
      study: separability_images
      family: probes_on_images
      a: {experiment: raw, metric: train_accuracy, width: 4096}
      each: [dataset, model]
      above: 0.97
      evidence: separability_figure8

# The margin of 0.03 is a tenth of the control's gain over the convolution in the study `vision`.
front_ends:
  title: Why the robustness comes
  questions:
    - text: On corrupted digits, an ordinary convolution can be as robust as the GMU
      place: 1
      figure: front_ends_mechanism
      claims:
        control_matches_gmu: as "the control", which gets the GMU's normalised patches and faint noise ({effect}; {beside})
        augmentation_matches: after training with noise and random contrast ({effect} against the control; {beside})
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
      evidence: front_ends
      beside: &clean_digits {text: "{effect} on clean images", where: {metric: accuracy, dataset: mnist, setting: clean}, without: {}}
    dither_on_texture:
      <<: *front_end
      text: On a textured background, the same dither makes no difference
      where: {metric: accuracy, dataset: mnist_textured}
      above: -0.03
      below: 0.03
      beside: {<<: *clean_digits, where: {metric: accuracy, dataset: mnist_textured, setting: clean}}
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
      beside: {<<: *clean_digits, where: {metric: accuracy, dataset: mnist_textured, setting: clean}}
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
      beside: null
    control_beats_augmentation:
      <<: *front_end
      text: The control is more robust than a convolution trained with noise alone, or with AugMix
      caveat: AugMix is used without its consistency loss, and for as many epochs as the others.
      b: {model: [noise, augmix]}
      each: [model]
      beside: null

robust_layer:
  title: A better first layer
  questions:
    - text: Our first layer, gain control, raises accuracy on corrupted CIFAR-10
      place: 2
      figure: robust_layer_summary
      claims:
        gain_over_convolution: against a convolution ({effect}; {beside})
        gain_over_gmu: against the GMU ({effect}; {beside})
        gain_with_augmix: on top of AugMix ({effect}; {beside})
    - text: Gain control costs less than 0.02 on clean CIFAR-10
      place: 3
      claims:
        gain_clean: against a convolution ({effect})
    - text: Gain control is more accurate than the GMU on corrupted grey images
      place: 4
      claims:
        gain_over_gmu_mnist: on MNIST ({effect})
        gain_over_gmu_fashion_mnist: on Fashion-MNIST ({effect})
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
      evidence: robust_layer
      exploratory: >-
        The layer was designed on other corruptions, but an earlier candidate for it had been scored on these.
      beside: {text: "{effect} on clean images", where: {metric: accuracy, setting: clean}, without: {}}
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
      beside: null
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

leaderboard:
  title: The leaderboard
  questions:
    - text: On photographs other than CIFAR-10, gain control raises accuracy under corruption
      place: 2
      claims:
        board_gain_cifar100: on CIFAR-100 ({effect}; {beside})
        board_gain_imagenette: on Imagenette at 128 pixels, whose training images chose its scale ({effect}; {beside})
    - text: Gain control alone is more robust than a convolution with tuned augmentation
      place: 2
      claims:
        board_tuned_cifar10: on CIFAR-10 ({effect}; {beside})
        board_tuned_cifar100: on CIFAR-100 ({effect}; {beside})
        board_tuned_imagenette: on Imagenette ({effect}; {beside})
    - text: When both have tuned augmentation, gain control is more robust than a convolution
      place: 2
      claims:
        board_both_tuned_cifar10: on CIFAR-10 ({effect}; {beside})
        board_both_tuned_cifar100: on CIFAR-100 ({effect}; {beside})
        board_both_tuned_imagenette: on Imagenette ({effect}; {beside})
    - text: Gain control with tuned augmentation gains over 0.14 on corrupted photographs
      place: 3
      claims:
        recipe_target_cifar10: on CIFAR-10 ({effect}; {beside})
        recipe_target_cifar100: on CIFAR-100 ({effect}; {beside})
        recipe_target_imagenette: on Imagenette ({effect}; {beside})
  claims:
    board_gain_cifar100: &board_gain
      text: Gain control is more accurate than a convolution on corrupted CIFAR-100
      source: Ours
      study: leaderboard
      family: cifar100
      datasets: [cifar100, cifar100_copy]
      where: {metric: accuracy}
      without: {setting: [clean]}
      a: {model: gain_control}
      b: {model: convolution}
      above: 0
      margin: 0.02
      evidence: leaderboard
      beside: {text: "{effect} on clean images", where: {metric: accuracy, setting: clean}, without: {}}
    board_gain_cifar10:
      <<:
        - &cifar10
          datasets: [cifar10]
          family: cifar10
          exploratory: Gain control had been scored on these images and corruptions before.
        - *board_gain
      text: On the leaderboard, gain control is more accurate than a convolution on corrupted CIFAR-10
    board_gain_imagenette:
      <<:
        - &imagenette
          datasets: [imagenette, imagenette_copy]
          family: imagenette
          caveat: Gain control's scale was chosen on Imagenette's training images, under other corruptions.
        - *board_gain
      text: Gain control is more accurate than a convolution on corrupted Imagenette
    board_tuned_cifar100: &board_tuned
      <<: *board_gain
      text: Gain control alone beats a convolution with tuned augmentation on corrupted CIFAR-100
      b: {model: convolution_augmix}
    board_tuned_cifar10:
      <<: [*cifar10, *board_tuned]
      text: Gain control alone beats a convolution with tuned augmentation on corrupted CIFAR-10
    board_tuned_imagenette:
      <<: [*imagenette, *board_tuned]
      text: Gain control alone beats a convolution with tuned augmentation on corrupted Imagenette
    board_both_tuned_cifar100: &both_tuned
      <<: *board_tuned
      text: When both have tuned augmentation, gain control beats a convolution on corrupted CIFAR-100
      a: {model: recipe}
    board_both_tuned_cifar10:
      <<: [*cifar10, *both_tuned]
      text: When both have tuned augmentation, gain control beats a convolution on corrupted CIFAR-10
    board_both_tuned_imagenette:
      <<: [*imagenette, *both_tuned]
      text: When both have tuned augmentation, gain control beats a convolution on corrupted Imagenette
    recipe_target_cifar100: &recipe_target
      <<: *board_gain
      text: Gain control with tuned augmentation gains over 14 points on corrupted CIFAR-100
      a: {model: recipe}
      above: 0.14
      margin: null
    recipe_target_cifar10:
      <<: [*cifar10, *recipe_target]
      text: Gain control with tuned augmentation gains over 14 points on corrupted CIFAR-10
    recipe_target_imagenette:
      <<: [*imagenette, *recipe_target]
      text: Gain control with tuned augmentation gains over 14 points on corrupted Imagenette
    recipe_clean_cifar100: &recipe_clean
      <<: *recipe_target
      text: Gain control with tuned augmentation loses under 1 point on clean CIFAR-100
      where: {metric: accuracy, setting: clean}
      without: {}
      above: -0.01
      beside: null
    recipe_clean_cifar10:
      <<: [*cifar10, *recipe_clean]
      text: Gain control with tuned augmentation loses under 1 point on clean CIFAR-10
    recipe_clean_imagenette:
      <<: [*imagenette, *recipe_clean]
      text: Gain control with tuned augmentation loses under 1 point on clean Imagenette
    board_filters_cifar100: &board_filters
      <<: *board_gain
      text: Gain control's filters help on corrupted CIFAR-100 even without its training noise
      a: {model: filters_only}
    board_filters_cifar10:
      <<: [*cifar10, *board_filters]
      text: Gain control's filters help on corrupted CIFAR-10 even without its training noise
    board_noise_cifar100: &board_noise
      <<: *board_gain
      text: Gain control's training noise adds to its filters on corrupted CIFAR-100
      b: {model: filters_only}
    board_noise_cifar10:
      <<: [*cifar10, *board_noise]
      text: Gain control's training noise adds to its filters on corrupted CIFAR-10
    board_same_noise_cifar100: &same_noise
      <<: *board_gain
      text: Gain control beats a convolution with the same training noise on corrupted CIFAR-100
      b: {model: noise_only}
    board_same_noise_cifar10:
      <<: [*cifar10, *same_noise]
      text: Gain control beats a convolution with the same training noise on corrupted CIFAR-10
