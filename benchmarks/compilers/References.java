// Prints what javac knows of the sources below the current folder. See ../references.py for the format.

import com.sun.source.tree.*;
import com.sun.source.util.*;
import com.sun.tools.javac.tree.JCTree;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;
import javax.lang.model.element.Element;
import javax.tools.*;

public class References {
    static final Path ROOT = Path.of("").toAbsolutePath();
    static final Map<Element, String> keys = new HashMap<>();
    static Trees trees;

    public static void main(String[] arguments) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        var paths = Files.walk(ROOT).filter(path -> path.toString().endsWith(".java")).sorted().toList();
        var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8).getJavaFileObjectsFromPaths(paths);
        // Dependencies are missing, so it must go on after errors.
        var options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW");
        var task = (JavacTask) compiler.getTask(null, null, diagnostic -> {}, options, null, files);
        trees = Trees.instance(task);
        var units = task.parse();
        task.analyze();
        for (var unit : units) new Declarations(unit).scan(unit, null);
        for (var unit : units) new Uses(unit).scan(unit, null);
    }

    static class FileScanner extends TreePathScanner<Void, Void> {
        final CompilationUnitTree unit;
        final String path;
        final String text;

        FileScanner(CompilationUnitTree unit) throws IOException {
            this.unit = unit;
            path = ROOT.relativize(Path.of(unit.getSourceFile().toUri())).toString();
            text = unit.getSourceFile().getCharContent(true).toString();
        }

        int start(Tree tree) {
            return (int) trees.getSourcePositions().getStartPosition(unit, tree);
        }

        // Negative for what the compiler has added.
        int end(Tree tree) {
            return (int) trees.getSourcePositions().getEndPosition(unit, tree);
        }

        int bytesBefore(int position) {
            return text.substring(0, position).getBytes(StandardCharsets.UTF_8).length;
        }

        void print(String record, int position, String rest) {
            System.out.println(record + "\t" + path + "\t" + bytesBefore(position) + "\t" + rest);
        }
    }

    static class Declarations extends FileScanner {
        Declarations(CompilationUnitTree unit) throws IOException {
            super(unit);
            print("file", 0, "");
        }

        void declare(String kind, CharSequence name, int position) {
            String key = path + ":" + position;
            keys.put(trees.getElement(getCurrentPath()), key);
            print("declaration", position, key + "\t" + kind + "\t" + name);
        }

        @Override
        public Void visitClass(ClassTree tree, Void unused) {
            Matcher name = Pattern.compile("\\s(" + Pattern.quote(tree.getSimpleName().toString()) + ")\\b").matcher(text);
            name.find(Math.max(start(tree), end(tree.getModifiers())));
            declare("type", tree.getSimpleName(), name.start(1));
            return scan(tree.getMembers(), null);
        }

        @Override
        public Void visitMethod(MethodTree tree, Void unused) {
            var owner = (ClassTree) getCurrentPath().getParentPath().getLeaf();
            var name = tree.getReturnType() == null ? owner.getSimpleName() : tree.getName();
            if (end(tree) >= 0) declare("function", name, ((JCTree) tree).pos);
            return null;
        }

        @Override
        public Void visitVariable(VariableTree tree, Void unused) {
            declare("field", tree.getName(), ((JCTree) tree).pos);
            return null;
        }

        @Override
        public Void visitBlock(BlockTree tree, Void unused) {
            return null;
        }
    }

    static class Uses extends FileScanner {
        Uses(CompilationUnitTree unit) throws IOException {
            super(unit);
        }

        // The name is the last thing in the current tree.
        void use(CharSequence name) {
            TreePath current = getCurrentPath();
            int position = end(current.getLeaf()) - name.length();
            if (!text.startsWith(name.toString(), position)) return;
            String key = keys.get(trees.getElement(current));
            boolean isKeyword = Set.of("this", "super", "new").contains(name.toString());
            if (key != null) print(isKeyword ? "alternative" : "reference", position, key);

            if (current.getParentPath().getLeaf() instanceof ParameterizedTypeTree generic && generic.getType() == current.getLeaf()) {
                current = current.getParentPath();
            }
            if (current.getParentPath().getLeaf() instanceof NewClassTree creation && creation.getIdentifier() == current.getLeaf()) {
                String constructor = keys.get(constructorOf(current.getParentPath()));
                if (constructor != null) print("alternative", position, constructor);
            }
        }

        // An anonymous class has a constructor of its own, which only calls its base's.
        Element constructorOf(TreePath creation) {
            Element constructor = trees.getElement(creation);
            if (constructor == null || ((NewClassTree) creation.getLeaf()).getClassBody() == null) return constructor;
            if (!(trees.getTree(constructor) instanceof MethodTree own)) return null;
            var call = (ExpressionStatementTree) own.getBody().getStatements().get(0);
            return trees.getElement(new TreePath(creation, call.getExpression()));
        }

        @Override
        public Void visitImport(ImportTree tree, Void unused) {
            print("import", start(tree), String.valueOf(bytesBefore(end(tree))));
            return null;
        }

        @Override
        public Void visitIdentifier(IdentifierTree tree, Void unused) {
            use(tree.getName());
            return null;
        }

        @Override
        public Void visitMemberSelect(MemberSelectTree tree, Void unused) {
            use(tree.getIdentifier());
            return super.visitMemberSelect(tree, null);
        }

        @Override
        public Void visitMemberReference(MemberReferenceTree tree, Void unused) {
            use(tree.getMode() == MemberReferenceTree.ReferenceMode.NEW ? "new" : tree.getName());
            return super.visitMemberReference(tree, null);
        }
    }
}
