model: amazon.nova-pro-v1:0
metrics: [Builtin.Correctness]
