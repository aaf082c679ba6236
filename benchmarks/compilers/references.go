// Prints what go/types knows of the module in the current folder. See ../references.py for the format.
package main

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var positions = token.NewFileSet()

// A project checks each package of the module once. Other modules are missing, and their errors are ignored.
type project struct {
	module   string
	standard types.Importer
	packages map[string]*types.Package
	declared map[token.Pos]bool
	info     types.Info
}

func (p *project) Import(path string) (*types.Package, error) {
	if path != p.module && !strings.HasPrefix(path, p.module+"/") {
		if strings.Contains(path, ".") {
			return nil, fs.ErrNotExist
		}
		return p.standard.Import(path)
	}
	if checked, ok := p.packages[path]; ok {
		return checked, nil
	}
	folder := "." + strings.TrimPrefix(path, p.module)
	listed, err := build.ImportDir(folder, 0)
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(folder, name), nil, 0)
		if err != nil {
			panic(err)
		}
		fmt.Printf("file\t%s\n", place(file.Pos()))
		ast.Inspect(file, p.printDeclarations)
		files = append(files, file)
	}
	config := types.Config{Importer: p, Error: func(error) {}}
	p.packages[path], _ = config.Check(path, positions, files, &p.info)
	return p.packages[path], nil
}

func (p *project) printDeclarations(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		p.declare("function", node.Name)
		return false
	case *ast.ValueSpec:
		p.declare("field", node.Names...)
		return false
	case *ast.FuncType:
		return false
	case *ast.TypeSpec:
		p.declare("type", node.Name)
	case *ast.InterfaceType:
		for _, method := range node.Methods.List {
			p.declare("function", method.Names...)
		}
	case *ast.StructType:
		for _, field := range node.Fields.List {
			p.declare("field", field.Names...)
		}
	}
	return true
}

func (p *project) declare(kind string, names ...*ast.Ident) {
	for _, name := range names {
		if name.Name != "_" {
			p.declared[name.Pos()] = true
			fmt.Printf("declaration\t%s\t%s\t%s\t%s\n", place(name.Pos()), key(name.Pos()), kind, name.Name)
		}
	}
}

func (p *project) printReferences() {
	for name, object := range p.info.Uses {
		if p.declared[object.Pos()] {
			fmt.Printf("reference\t%s\t%s\n", place(name.Pos()), key(object.Pos()))
		} else if field, ok := object.(*types.Var); ok && field.Embedded() {
			// An embedded field has no name but its type's.
			embedded := field.Type()
			if pointer, ok := embedded.(*types.Pointer); ok {
				embedded = pointer.Elem()
			}
			if named, ok := embedded.(*types.Named); ok && p.declared[named.Obj().Pos()] {
				fmt.Printf("alternative\t%s\t%s\n", place(name.Pos()), key(named.Obj().Pos()))
			}
		}
	}
}

func place(at token.Pos) string {
	position := positions.PositionFor(at, false)
	return fmt.Sprintf("%s\t%d", position.Filename, position.Offset)
}

func key(at token.Pos) string {
	return strings.Replace(place(at), "\t", ":", 1)
}

func main() {
	manifest, err := os.ReadFile("go.mod")
	if err != nil {
		panic(err)
	}
	build.Default.CgoEnabled = false
	p := &project{
		module:   string(regexp.MustCompile(`(?m)^module\s+(\S+)`).FindSubmatch(manifest)[1]),
		standard: importer.ForCompiler(positions, "source", nil),
		packages: map[string]*types.Package{},
		declared: map[token.Pos]bool{},
		info:     types.Info{Uses: map[*ast.Ident]types.Object{}},
	}
	filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), "_") && entry.IsDir() {
			return fs.SkipDir
		}
		if entry.IsDir() {
			p.Import(filepath.Join(p.module, path))
		}
		return err
	})
	p.printReferences()
}
