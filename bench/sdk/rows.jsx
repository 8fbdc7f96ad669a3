import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";

const root = createRoot(document.getElementById("root"));
const Row = ({ id, round }) => (
  <tr className={id % 10 === round % 10 ? "chosen" : ""}>
    <td>{id}</td>
    <td>{`Item ${(id * round) % 997}`}</td>
    <td><button onClick={() => {}}>Edit</button></td>
  </tr>
);

/** Each frame replaces 100 of 500 rows, and changes the text of the rest. */
window.renderRows = async (frames) => {
  for (let round = 1; round <= frames; round++) {
    const ids = Array.from({ length: 500 }, (_, index) => index + round * 100);
    flushSync(() => root.render(<table><tbody>{ids.map((id) => <Row key={id} id={id} round={round} />)}</tbody></table>));
    await new Promise(requestAnimationFrame);
  }
};
