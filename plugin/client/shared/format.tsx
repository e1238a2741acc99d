import { language } from 'dsh-turnwise/client'
import { type ReactNode, useEffect, useState } from 'react'
import type { Usage } from '../../protocol.generated.ts'

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000)
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`
  if (seconds < 60) return `${seconds}s`
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`
  return `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`
}

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })
const COST = new Intl.NumberFormat('en', {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 2,
  roundingPriority: 'morePrecision',
})

export const formatCount = (count: number): string => count.toLocaleString('en')

export const formatTokens = (tokens: number): string => COMPACT.format(tokens)

/** The currency is that of the user's own prices, so it has no sign. */
export const formatCost = (cost: number): string => COST.format(cost)

export function formatUsage({ tokens, cost }: Usage): string {
  const costs = cost === undefined ? '' : ` · ${language() === 'zh' ? '费用' : 'cost'} ${formatCost(cost)}`
  return tokens ? `${formatTokens(tokens)} tokens${costs}` : ''
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`
  return bytes < 1e6 ? `${(bytes / 1000).toFixed(1)} KB` : `${(bytes / 1e6).toFixed(1)} MB`
}

/** The time of day, with the date unless it is today's. */
export function formatTime(at: number): string {
  const date = new Date(at)
  const today = date.toDateString() === new Date().toDateString()
  return date.toLocaleString(language(), today ? { timeStyle: 'medium' } : { dateStyle: 'medium', timeStyle: 'short' })
}

/** The number in a text as people type it, full-width digits included, or NaN. */
export function numberIn(text: string): number {
  const plain = text
    .normalize('NFKC')
    .trim()
    .replace('。', '.')
    .replace(/(?<=^[1-9][\d,]*),(?=\d{3}\b)/g, '')
  return /^(\d+\.?\d*|\.\d+)(e-\d+)?$/.test(plain) ? Number(plain) : Number.NaN
}

/** A `provider/model` without its provider. */
export const shortModel = (model: string): string => model.slice(model.indexOf('/') + 1)

/** The present time. While `ticking`, the component renders again each second. */
export function useNow(ticking: boolean): number {
  const [, setTicks] = useState(0)
  useEffect(() => {
    if (!ticking) return
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000)
    return () => clearInterval(timer)
  }, [ticking])
  return Date.now()
}

/** The time from `from` to `to` or to now, on top of `plus`. */
export function Elapsed({ from, to, plus = 0 }: { from?: number; to?: number; plus?: number }): ReactNode {
  const now = useNow(from !== undefined && to === undefined)
  return formatDuration(plus + (from === undefined ? 0 : (to ?? now) - from))
}
