gpus: []
