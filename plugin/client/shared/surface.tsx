import { type HTMLAttributes, type ReactNode, useInsertionEffect } from 'react'
import controls from './controls.css'
import displays from './displays.css'
import theme from './theme.css'

const SHARED = theme + controls + displays

export const classes = (...names: (string | false | undefined)[]): string => names.filter(Boolean).join(' ')

/** Puts a style sheet in the page once, however many views and chunks use it, until the last one leaves. */
export function useSheet(css: string | undefined): void {
  useInsertionEffect(() => {
    if (!css) return
    const sheets = [...document.querySelectorAll<HTMLStyleElement>('style[data-turnwise]')]
    const sheet = sheets.find((found) => found.textContent === css) ?? document.createElement('style')
    const count = (change: number) => {
      sheet.dataset.turnwise = String(Number(sheet.dataset.turnwise ?? 0) + change)
      if (sheet.dataset.turnwise === '0') sheet.remove()
    }
    if (!sheet.isConnected) {
      sheet.textContent = css
      document.head.append(sheet)
    }
    count(1)
    return () => count(-1)
  }, [css])
}

interface SurfaceProps extends HTMLAttributes<HTMLDivElement> {
  css?: string
  /** Take the parent's whole height, as a column. */
  fill?: boolean
}

/** The root of each of our views. */
export function Surface({ css, fill, className, ...rest }: SurfaceProps): ReactNode {
  useSheet(SHARED)
  useSheet(css)
  return <div className={classes('tw', fill && 'tw-fill', className)} {...rest} />
}
