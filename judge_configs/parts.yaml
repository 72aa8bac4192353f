# The LLM-as-judge job. Keep the judge the same from run to run: judges disagree with one another.
model: amazon.nova-pro-v1:0
usd_per_million: {input: 0.84, output: 3.36}    # An example. Look up today's rates for your Region.

metrics: [Builtin.Correctness]                  # Gives half marks, so it is not a match rate.

custom_metrics:
  - name: OneTrip                               # A check would call it judge.OneTrip.
    scale: [Needs a second trip, Done in one trip]     # From worst to best.
    instructions: |
      A technician drives to a remote pump with only the parts in the draft.
      Could the job be finished in one trip? It could if every part that was used is in the draft.
      Parts that were taken and not used do not matter.

      Parts that were used: {{ground_truth}}
      Draft: {{prediction}}
