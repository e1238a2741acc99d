import details from './details.css'
import lists from './lists.css'
import page from './page.css'

export const css: string = details + lists + page
