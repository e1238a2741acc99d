import { spawn } from 'node:child_process'
import { connect } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Environment } from '../dsh/environment.ts'
import type { Pipe } from './link.ts'

const STDERR_KEPT = 2000
/** DSH abandons a cleanup after five seconds. */
const EXIT_GRACE_MS = 3000

export const openPipe = ({ variables, invitation }: Environment, dshHome: string): Pipe =>
  invitation ? attach(invitation.address, invitation.pass) : launch(variables, dshHome)

function attach(path: string, pass: string): Pipe {
  const socket = connect(path)
  socket.write(`${pass}\n`)
  const ended = new Promise<string>((resolve) => {
    socket.on('error', (error) => resolve(`Cannot reach the Turnwise engine at ${path}: ${error.message}`))
    socket.on('close', () => resolve('The turnwise command that started this DSH has ended.'))
  })
  // A socket that is only half closed would keep DSH from exiting.
  return { input: socket, output: socket, ended, close: async () => socket.destroySoon() }
}

function launch(variables: NodeJS.ProcessEnv, dshHome: string): Pipe {
  const platform = `${process.platform}-${process.arch}`
  const bundled = new URL(`../bin/${platform}/turnwise${process.platform === 'win32' ? '.exe' : ''}`, import.meta.url)
  const program = variables.TURNWISE_ENGINE || fileURLToPath(bundled)
  // The engine decides which of these a step's command gets.
  const env = { ...variables, TURNWISE_HOME: variables.TURNWISE_HOME || join(dshHome, 'turnwise') }
  const child = spawn(program, ['serve'], { env, windowsHide: true })

  let stderr = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-STDERR_KEPT)
    process.stderr.write(text)
  })
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) =>
      resolve(
        `Cannot start the Turnwise engine at ${program} (${error.message}). ` +
          `Install a dsh-turnwise package that has it for ${platform}, or set TURNWISE_ENGINE to a turnwise program.`,
      ),
    )
    child.on('close', (status, signal) =>
      resolve(`The Turnwise engine stopped (${signal ?? `exit status ${status}`}).\n${stderr}`.trim()),
    )
  })
  const close = async () => {
    child.stdin.end()
    const overdue = setTimeout(() => child.kill('SIGKILL'), EXIT_GRACE_MS)
    await ended
    clearTimeout(overdue)
  }
  return { input: child.stdout, output: child.stdin, ended, close }
}
