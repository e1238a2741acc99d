import { useSyncExternalStore } from 'react'

/** The shape of DSH's own stores. */
export interface Store<T> {
  getSnapshot(): T
  subscribe(listener: () => void): () => void
}

export function createStore<T>(initial: T): Store<T> & { set(value: T): void } {
  let current = initial
  const listeners = new Set<() => void>()
  return {
    getSnapshot: () => current,
    subscribe(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
    set(value) {
      current = value
      for (const listener of [...listeners]) listener()
    },
  }
}

const subscribers = new WeakMap<object, Store<unknown>['subscribe']>()

export function useStore<T>(store: Store<T>): T {
  // DSH's stores need their `this`, and React resubscribes whenever the function changes.
  const subscribe = subscribers.get(store) ?? ((listener: () => void) => store.subscribe(listener))
  subscribers.set(store, subscribe)
  return useSyncExternalStore(subscribe, () => store.getSnapshot())
}
