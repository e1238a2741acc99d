import { useRef } from 'react'

/**
 * For a control that switches between ways to fill something in. The function that it answers notes what the way
 * being left held, and gives back what the next way held when it was last left.
 */
export function useSwitching<Held>(): (from: string, held: Held, to: string) => Held | undefined {
  const { current: byWay } = useRef(new Map<string, Held>())
  return (from, held, to) => byWay.set(from, held).get(to)
}
