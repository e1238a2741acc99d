// What the cache has done for a visit.
import type { ReactNode } from 'react'
import type { Saved, Visit } from '../../protocol.generated.ts'
import { Badge, formatDuration, formatTime, formatUsage, Notice, type Pair, said, say } from '../shared/index.ts'

export const SAVED: Pair = ['Saved by the cache', '缓存节省']

/** What the results took when they were made. */
export const savings = ({ usage, millis }: Saved): string =>
  [usage.tokens > 0 && formatUsage(usage), formatDuration(millis)].filter(Boolean).join(' · ')

export function CacheBadge({ visit: { cache, saved } }: { visit: Visit }): ReactNode {
  if (!saved) return null
  const { hits } = saved
  return (
    <Badge tone="ok" title={say([`Saved ${savings(saved)}`, `节省了 ${savings(saved)}`])}>
      {say(cache?.state === 'hit' ? ['From the cache', '来自缓存'] : [`${hits} from the cache`, `${hits} 个来自缓存`])}
    </Badge>
  )
}

export const cacheFacts = ({ cache, saved }: Visit): [string, string][] => [
  [say(['Saved', '节省']), saved ? savings(saved) : ''],
  [say(['Result made', '结果生成于']), cache?.madeAt ? `${formatTime(cache.madeAt)} · ${cache.run}` : ''],
]

export function NotCached({ visit: { cache } }: { visit: Visit }): ReactNode {
  if (!cache?.why) return null
  const count = cache.lanesNotStored
  const title = say(count ? [`${count} not cached`, `${count} 个未缓存`] : ['Not cached', '未缓存'])
  return (
    <Notice tone="warn" title={title}>
      {said(cache.why)}
    </Notice>
  )
}
