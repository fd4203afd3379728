import fc from 'fast-check'

// Fixed, so that a run is repeatable. Set SEED to explore.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20_130_312) })
