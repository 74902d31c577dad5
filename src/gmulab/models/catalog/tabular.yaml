tabular_resnet: {builder: "gmulab.models.tabular:tabular_resnet", example: [21]}
gmu_s: {builder: "gmulab.models.tabular:gmu_resnet", example: [21]}
gmu_d: {builder: "gmulab.models.tabular:gmu_resnet", options: {powers: true}, example: [21]}
