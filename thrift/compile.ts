let canCompile = true

/** The function with the given source, or undefined on a host that forbids making one. Names in it must be escaped. */
export function compileFunction<Compiled>(parameters: string, body: string): Compiled | undefined {
  try {
    if (canCompile) return new Function(parameters, body) as Compiled
  } catch {
    // A Content-Security-Policy forbids it, and would report every further attempt.
    canCompile = false
  }
  return undefined
}
