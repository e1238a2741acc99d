const KEY = 'turnwise.notify'

/** Whether this browser announces runs. Like the permission, it belongs to the browser and not to the profile. */
export const notifying = {
  getSnapshot: (): boolean => localStorage.getItem(KEY) === 'true',
  subscribe(listener: () => void): () => void {
    addEventListener('storage', listener)
    return () => removeEventListener('storage', listener)
  },
  set(on: boolean): void {
    localStorage.setItem(KEY, String(on))
    // The browser only tells the other tabs.
    dispatchEvent(new StorageEvent('storage', { key: KEY }))
  },
}
