model: "amazon.nova-pro-v1:0"
metrics: [Builtin.Correctness]
answers: harness
usd_per_million: {input: 0.80, output: 3.20}
