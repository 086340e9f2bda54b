// Gives each change to a sub-agent in a git worktree of its own, and prints the branches that come back.
//
//   OFFSHOOT_CONFIG=examples/worktrees.json5 REPO=/path/to/repo npm start
//   node examples/worktrees.mjs /path/to/repo "Add a CHANGELOG" "Fix the typos in the README"
import { resolve } from 'node:path';
import { Offshoot } from 'offshoot/client';

const [repo, ...changes] = process.argv.slice(2);
if (changes.length === 0) {
  console.error('Usage: node examples/worktrees.mjs REPO CHANGE...');
  process.exit(1);
}

const offshoot = new Offshoot();
const session = await offshoot.session();

// With no model configured, directives make the offline test mode act the part.
const { testMode } = await offshoot.call('whoAmI');
const commit = 'git add -A && git -c user.name=Offshoot -c user.email=offshoot@localhost commit -m Scripted';
const script = (number) =>
  `[[tool write {"path": "change-${number}.txt", "content": "scripted"}]] [[tool exec {"command": "${commit}"}]]`;

// `run` waits for room under the child limit, so any number of changes will do.
await Promise.all(
  changes.map(async (change, index) => {
    const task = `${change}\n\nRun the tests, then commit your work. ${testMode ? script(index + 1) : ''}`;
    try {
      const { worktree, warnings } = await session.run(task, { cwd: resolve(repo) });
      if (!worktree) throw new Error(`it had no worktree. ${warnings.join(' ') || 'Is worktreeIsolation on?'}`);
      console.log(
        `${change}: ${worktree.pruned ? 'no changes' : `${worktree.commits} commit(s) on ${worktree.branch}`}`,
      );
    } catch (error) {
      console.error(`${change}: ${error.message}`);
      process.exitCode = 1;
    }
  }),
);
