import { createRoot } from 'react-dom/client';
import { App } from './shell/App.js';
import { applyTheme } from './shell/theme.js';
import './styles/base.css';
import './styles/controls.css';
import './styles/shell.css';
import './styles/tree.css';
import './styles/run.css';

applyTheme();
createRoot(document.getElementById('root')!).render(<App />);
