// The table of episodes. Users' text goes in only as text.

function element(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const SEVERITY = ['whole', 'lost', 'failed', 'diverged'];

const COLUMNS = [
  {title: 'Episode', text: (own) => own.index, key: (own) => own.index},
  {title: 'Clip', text: (own) => own.name, key: (own) => own.clip},
  {
    title: 'Status',
    text: (own) => own.status,
    key: (own) => SEVERITY.indexOf(own.status),
    worstFirst: true
  },
  {
    title: 'Error, mm',
    text: (own) => own.error < 0 ? '–' : (1000 * own.error).toFixed(1),
    key: (own) => own.error,
    worstFirst: true,
  },
  {title: 's', text: (own) => own.seconds.toFixed(1), key: (own) => own.seconds},
];

class Table {
  /** It sorts `episodes` in place. */
  constructor(episodes, onChoose, onSort) {
    const body = document.getElementById('rows');
    this.rows = new Map(episodes.map((episode) => {
      const row = element(body, 'tr', {
        title: `${episode.clip}\nnumber ${episode.number}, id ${episode.id}`,
        className: episode.status === 'whole' ? '' : 'failed',
        onclick: () => onChoose(episode),
      });
      for (const {text} of COLUMNS) element(row, 'td', {textContent: text(episode)});
      return [episode, row];
    }));
    const headings = document.getElementById('headings');
    for (const {title, key, worstFirst} of COLUMNS) {
      const heading = element(headings, 'th', {textContent: title});
      heading.onclick = () => {
        const was = heading.getAttribute('aria-sort');
        const descends = was ? was === 'ascending' : worstFirst;
        for (const other of headings.children) other.removeAttribute('aria-sort');
        heading.setAttribute('aria-sort', descends ? 'descending' : 'ascending');
        episodes.sort((a, b) => ((key(a) > key(b)) - (key(a) < key(b))) * (descends ? -1 : 1));
        body.append(...episodes.map((episode) => this.rows.get(episode)));
        onSort();
      };
    }
  }

  choose(chosen) {
    for (const [episode, row] of this.rows) row.classList.toggle('chosen', episode === chosen);
    this.rows.get(chosen).scrollIntoView({block: 'nearest'});
  }
}
