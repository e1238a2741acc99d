import { addSheet } from 'dsh-turnwise/client'
import { type HTMLAttributes, type ReactNode, useInsertionEffect } from 'react'
import controls from './controls.css'
import displays from './displays.css'
import theme from './theme.css'

const SHARED = theme + controls + displays

export const classes = (...names: (string | false | undefined)[]): string => names.filter(Boolean).join(' ')

export const useSheet = (css: string | undefined): void => useInsertionEffect(() => addSheet(css), [css])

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
