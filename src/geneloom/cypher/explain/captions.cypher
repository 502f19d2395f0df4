MATCH (node:<<label>>) WHERE node.id IN $ids
WITH node.id AS id, node.<<caption>> AS caption WHERE caption <> id
RETURN collect([id, caption]) AS captions
