// What earlier calls said about each recent session: its key, its prompt, budget and tools, and how much history it takes.
const KEPT = 1000
const known = (globalThis[Symbol.for("memex sessions")] ??= new Map())

export const get = (id) => known.get(id) ?? {}

export function update(id, facts) {
  if (!id) return
  const session = { ...get(id), ...facts }
  known.delete(id)
  known.set(id, session)
  if (known.size > KEPT) known.delete(known.keys().next().value)
}
