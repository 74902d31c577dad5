description: Tiny runs that exercise every rule and every figure. The numbers say nothing about either paper.
seeds: 2
