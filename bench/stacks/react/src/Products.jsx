import { Badge, Button, Group, Menu, SegmentedControl, Select, Switch, Table, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { CATEGORIES, ORDERS, isLow, money, worth } from "./stock.js";

export default function Products({ products, onEdit, onRestock, onRemove }) {
  const [search, setSearch] = useState("");
  const [category, setCategory] = useState(null);
  const [onlyLow, setOnlyLow] = useState(false);
  const [order, setOrder] = useState("Name");
  const shown = products
    .filter((product) => product.name.toLowerCase().includes(search.trim().toLowerCase()))
    .filter((product) => !category || product.category === category)
    .filter((product) => !onlyLow || isLow(product))
    .toSorted(ORDERS[order]);

  return (
    <>
      <Group align="flex-end" mb="md">
        <TextInput label="Search" value={search} onChange={(event) => setSearch(event.target.value)} />
        <Select label="Show category" placeholder="All" data={CATEGORIES} value={category} onChange={setCategory} />
        <SegmentedControl aria-label="Sort by" data={Object.keys(ORDERS)} value={order} onChange={setOrder} />
        <Switch label="Low stock only" checked={onlyLow} onChange={(event) => setOnlyLow(event.target.checked)} />
      </Group>
      <Table>
        <Table.Thead>
          <Table.Tr>
            {["Product", "Category", "Price", "Stock", "Actions"].map((name) => <Table.Th key={name}>{name}</Table.Th>)}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {shown.map((product) => (
            <Table.Tr key={product.id}>
              <Table.Td>{product.name}</Table.Td>
              <Table.Td>{product.category}</Table.Td>
              <Table.Td>{money(product.price)}</Table.Td>
              <Table.Td>
                {product.stock} {isLow(product) && <Badge color="orange">Reorder</Badge>}
              </Table.Td>
              <Table.Td>
                <Button variant="subtle" onClick={() => onEdit(product)}>Edit</Button>
                <Menu>
                  <Menu.Target>
                    <Button variant="subtle" aria-label={`More for ${product.name}`}>More</Button>
                  </Menu.Target>
                  <Menu.Dropdown>
                    <Menu.Item onClick={() => onRestock(product)}>Receive a case</Menu.Item>
                    <Menu.Item color="red" onClick={() => onRemove(product)}>Delete</Menu.Item>
                  </Menu.Dropdown>
                </Menu>
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      <Text mt="md">
        {shown.length === 0 ? "Nothing matches." : `${shown.length} of ${products.length}, worth ${money(worth(shown))}`}
      </Text>
    </>
  );
}
