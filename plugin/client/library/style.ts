import flow from './flow.css'
import library from './library.css'

export const css: string = library + flow
